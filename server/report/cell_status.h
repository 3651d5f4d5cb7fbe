/* How a cell went, as journals, manifests and the API spell it. */
#pragma once

#define CELL_STATUS_OK "ok"
#define CELL_STATUS_ERROR "error"
#define CELL_STATUS_INTERRUPTED "interrupted"
/* It is only partly in the capture. */
#define CELL_STATUS_STOPPED "stopped"

/* Those that a cell can say of itself, for a list of texts. */
#define CELL_OWN_STATUSES CELL_STATUS_OK, CELL_STATUS_ERROR, CELL_STATUS_INTERRUPTED
