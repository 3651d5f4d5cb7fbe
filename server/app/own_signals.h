/* Passes the signals that are meant for a kernel on its own from its supervisor to the kernel
 * alone. A signal to the tool would lose its report. */
#pragma once

#include "base/proc.h"

typedef struct OwnSignals OwnSignals;

/* Call it before any other thread exists. */
OwnSignals *own_signals_create(void);

/* From now on they go to `kernel`. While that is not alive, one that would have ended it ends us,
 * and an interrupt is dropped. */
void own_signals_aim(OwnSignals *signals, Proc kernel);

/* Leaves signals as they were before. */
void own_signals_destroy(OwnSignals *signals);
