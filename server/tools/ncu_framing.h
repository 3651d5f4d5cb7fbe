/* The framing of a .ncu-rep file, as "Report File Format" in ncu's manual gives it: a magic, a file
 * header, then blocks. ncu refuses the whole of a file whose last block is cut short. */
#pragma once

#include <glib.h>

/* How many bytes come before a block that runs past the end: all of them if none is known to. */
size_t ncu_report_whole_bytes(GBytes *report);
