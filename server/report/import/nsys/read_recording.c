/* Reads what an export says about the recording: its times, settings, warnings and names. */
#include <string.h>

#include "base/clock.h"
#include "report/import/nsys/draft.h"

#define SEVERITY_WARNING 2
#define SEVERITY_ERROR 3
#define DIAGNOSTICS_MAX 20
#define DIAGNOSTIC_BYTES_MAX 1000
/* Replies repeat the name of a process or a thread for each thread that has it. */
#define OWNER_NAME_BYTES_MAX 255

static void visit_details(void *data, sqlite3_value **row)
{
    Recording *recording = data;
    recording->duration_ns = MAX(recording->duration_ns, time_clamp(value_int(row[0], 0)));
    recording->clock_start_ns = MAX(0, value_int(row[1], 0));
}

static void visit_start_time(void *data, sqlite3_value **row)
{
    Recording *recording = data;
    recording->epoch_ns = MAX(0, value_int(row[0], 0));
}

static void visit_setting(void *data, sqlite3_value **row)
{
    Draft *draft = data;
    const char *name = value_text(row[0]);
    const char *value = value_text(row[1]);
    if (!name || !value) {
        return;
    }
    if (g_str_has_suffix(name, ":COLLECT_CUDA_TRACE")) {
        draft->recording.cuda_not_traced = g_str_equal(value, "false");
    }
    gint64 hertz = 0;
    if (g_str_equal(name, "PYTHON_BACKTRACE_SAMPLING_OPTIONS:SAMPLING_RATE") &&
        g_ascii_string_to_signed(value, 10, 1, NS_PER_S, &hertz, NULL)) {
        draft->recording.sample_period_ns = NS_PER_S / hertz;
    }
}

/* Whether sound reports have this warning too. */
static bool is_routine(const char *text)
{
    static const char *const routine[] = {
        "events might have been collected",
        "events collected. Does the process use",
        "might have not been started correctly",
        "context switch tracing mode was changed",
        "No MMAP events",
        "video accelerat",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(routine); i++) {
        if (strstr(text, routine[i])) {
            return true;
        }
    }
    return false;
}

static void visit_diagnostic(void *data, sqlite3_value **row)
{
    Draft *draft = data;
    GArray *diagnostics = draft->sections[SECTION_DIAGNOSTICS];
    int64_t severity = value_int(row[0], 0);
    const char *text = value_text(row[1]);
    if ((severity != SEVERITY_WARNING && severity != SEVERITY_ERROR) || !text ||
        diagnostics->len >= DIAGNOSTICS_MAX || is_routine(text)) {
        return;
    }
    g_autofree char *message = g_strdelimit(g_strndup(text, DIAGNOSTIC_BYTES_MAX), "\n\t", ' ');
    Diagnostic diagnostic = {draft_text(draft, message), severity == SEVERITY_ERROR};
    for (guint i = 0; i < diagnostics->len; i++) {
        if (memcmp(&g_array_index(diagnostics, Diagnostic, i), &diagnostic, sizeof diagnostic) ==
            0) {
            return;
        }
    }
    g_array_append_val(diagnostics, diagnostic);
}

void draft_read_recording(Draft *draft)
{
    Recording *recording = &draft->recording;
    export_db_scan(draft->db, "ANALYSIS_DETAILS", "duration startTime", visit_details, recording);
    export_db_scan(draft->db, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", visit_start_time,
                   recording);
    export_db_scan(draft->db, "META_DATA_CAPTURE", "name value", visit_setting, draft);
    export_db_scan(draft->db, "DIAGNOSTIC_EVENT", "severity text", visit_diagnostic, draft);
}

static TextId owner_name(Draft *draft, const char *name)
{
    g_autofree char *cut = g_strndup(name, OWNER_NAME_BYTES_MAX);
    draft->losses[LOSS_LONG_TEXT] += name && name[strlen(cut)] != '\0';
    return draft_text(draft, cut);
}

/* The export names every process and thread of the machine. Only those with events are kept. */
static void visit_process_name(void *data, sqlite3_value **row)
{
    Draft *draft = data;
    uint64_t key = (uint64_t)value_int(row[0], 0) >> ID_FIELD_BITS;
    uint32_t position = *memo_slot(draft->process_ids, &key, sizeof key);
    const char *name = value_text(row[1]);
    if (position != NO_ID && name) {
        g_autofree char *base = g_path_get_basename(name);
        g_array_index(draft->processes, DraftProcess, position).name = owner_name(draft, base);
    }
}

static void visit_thread_name(void *data, sqlite3_value **row)
{
    Draft *draft = data;
    int64_t id = value_int(row[0], 0);
    uint32_t position = *memo_slot(draft->thread_ids, &id, sizeof id);
    if (position != NO_ID) {
        DraftThread *thread = draft->threads->pdata[position];
        thread->name = owner_name(draft, export_db_string(draft->db, value_int(row[1], -1)));
    }
}

void draft_read_owner_names(Draft *draft)
{
    export_db_scan(draft->db, "PROCESSES", "globalPid name", visit_process_name, draft);
    export_db_scan(draft->db, "ThreadNames", "globalTid nameId", visit_thread_name, draft);
}
