#include "capture/room.h"

#include "base/files.h"
#include "base/limits.h"

/* On a loaded machine, collection may go on this long after `nsys stop` is called. */
#define STOPPING_S 2
/* The report is written while the recording is still there, and is smaller by at least this. */
#define RECORDING_PER_REPORT 2

bool room_check(const char *folder, Error **error)
{
    int64_t free_bytes = folder_free_bytes(folder);
    return free_bytes < 0 || free_bytes >= LIMIT_TMP_FREE_BYTES ||
           error_set(error, ERROR_NO_SPACE, "tmp_full",
                     "Free some space there, or set TMPDIR to a larger disk.",
                     "The temporary folder %s has %d MiB free. Profiling needs %d MiB, because a "
                     "full one can kill the profiled process.",
                     g_get_tmp_dir(), (int)(free_bytes / MIB), (int)(LIMIT_TMP_FREE_BYTES / MIB));
}

/* What it takes to end a capture safely: what is recorded until it has stopped, and its report. */
static int64_t bytes_needed(int64_t recorded_bytes, int64_t last_second_bytes)
{
    return MAX(LIMIT_TMP_RESERVE_BYTES,
               last_second_bytes * STOPPING_S + recorded_bytes / RECORDING_PER_REPORT);
}

void room_gauge_init(RoomGauge *gauge, const char *folder)
{
    *gauge = (RoomGauge){.folder = folder, .first_bytes = folder_used_bytes(folder)};
}

char *room_gauge_look(RoomGauge *gauge)
{
    int64_t a_second_ago = gauge->recorded[gauge->look];
    int64_t recorded = folder_used_bytes(gauge->folder) - gauge->first_bytes;
    gauge->recorded[gauge->look] = recorded;
    gauge->look = (gauge->look + 1) % ROOM_LOOKS_A_SECOND;
    int64_t free_bytes = folder_free_bytes(gauge->folder);
    if (free_bytes < 0 || free_bytes >= bytes_needed(recorded, recorded - a_second_ago)) {
        return NULL;
    }
    return g_strdup_printf(
        "The capture was stopped early: it was about to fill the temporary folder %s (%d MiB "
        "left), which can kill the profiled process. Free some space there, set TMPDIR to a "
        "larger disk, or trace less.",
        g_get_tmp_dir(), (int)(free_bytes / MIB));
}
