#include "capture/room.h"

#include "base/files.h"
#include "base/limits.h"
#include "capture/capture.h"

/* A tight loop of NVTX calls records over 10 MiB in this time. */
#define LOOK_MS 50
/* The recording grows by leaps, so its pace is taken over a second. */
#define LOOKS_A_SECOND (1000 / LOOK_MS)
/* On a loaded machine, collection may go on this long after `nsys stop` is called. */
#define STOPPING_S 2
/* The report is written while the recording is still there, and is smaller by at least this. */
#define RECORDING_PER_REPORT 2

typedef struct {
    Session *session;
    char *report_id;
} Watch;

bool room_check(const char *folder, Error **error)
{
    int64_t free_bytes = folder_free_bytes(folder);
    return free_bytes < 0 || free_bytes >= LIMIT_TMP_FREE_BYTES ||
           error_set(error, ERROR_NO_SPACE, "tmp_full",
                     "Free some space there, or start Jupyter with TMPDIR on a larger disk.",
                     "The temporary folder %s has %d MiB free. Profiling needs %d MiB, because a "
                     "full one can kill the kernel.",
                     g_get_tmp_dir(), (int)(free_bytes / MIB), (int)(LIMIT_TMP_FREE_BYTES / MIB));
}

/* What it takes to end a capture safely: what is recorded until it has stopped, and its report. */
static int64_t bytes_needed(int64_t recorded_bytes, int64_t last_second_bytes)
{
    return MAX(LIMIT_TMP_RESERVE_BYTES,
               last_second_bytes * STOPPING_S + recorded_bytes / RECORDING_PER_REPORT);
}

static void watch_job(void *data)
{
    g_autofree Watch *watch = data;
    g_autoptr(Session) session = watch->session;
    g_autofree char *report_id = watch->report_id;
    const int64_t first_bytes = folder_used_bytes(session->folder);
    int64_t recorded[LOOKS_A_SECOND] = {0};
    for (int look = 0; capture_goes_on(session, report_id, LOOK_MS);
         look = (look + 1) % LOOKS_A_SECOND) {
        int64_t a_second_ago = recorded[look];
        recorded[look] = folder_used_bytes(session->folder) - first_bytes;
        int64_t free_bytes = folder_free_bytes(session->folder);
        if (free_bytes >= 0 &&
            free_bytes < bytes_needed(recorded[look], recorded[look] - a_second_ago)) {
            g_autofree char *why = g_strdup_printf(
                "The capture was stopped early: it was about to fill the temporary folder %s (%d "
                "MiB left), which can kill the kernel. Free some space there, start Jupyter with "
                "TMPDIR on a larger disk, or trace less.",
                g_get_tmp_dir(), (int)(free_bytes / MIB));
            capture_cut_short(session, report_id, why);
        }
    }
}

void room_watch(Session *session, const char *report_id)
{
    Watch watch = {.session = session_ref(session), .report_id = g_strdup(report_id)};
    workers_run(session->context->workers, watch_job, g_memdup2(&watch, sizeof watch));
}
