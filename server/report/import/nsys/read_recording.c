/* Reads what an export says about the recording: its host, times, settings and warnings. */
#include <string.h>

#include "base/clock.h"
#include "report/import/nsys/readers.h"

#define SEVERITY_WARNING 2
#define SEVERITY_ERROR 3
#define VERSION_BYTES_MAX 20
#define DIAGNOSTICS_MAX 20
#define DIAGNOSTIC_BYTES_MAX 1000

static void visit_details(void *data, const Value *row)
{
    Recording *recording = data;
    recording->duration_ns = MAX(recording->duration_ns, time_clamp(value_int(row[0], 0)));
    recording->clock_start_ns = MAX(0, value_int(row[1], 0));
}

static void visit_start_time(void *data, const Value *row)
{
    Recording *recording = data;
    recording->epoch_ns = MAX(0, value_int(row[0], 0));
}

typedef struct {
    Recording *recording;
    bool has_cuda_scope;
} Settings;

static void visit_setting(void *data, const Value *row)
{
    Settings *settings = data;
    const char *name = value_text(row[0]);
    const char *value = value_text(row[1]);
    if (!name || !value) {
        return;
    }
    if (g_str_has_suffix(name, ":COLLECT_CUDA_TRACE")) {
        settings->recording->cuda_not_traced = g_str_equal(value, "false");
    }
    settings->has_cuda_scope |= g_str_equal(name, "CUDA_TRACE_SCOPE");
    gint64 hertz = 0;
    if (g_str_equal(name, "PYTHON_BACKTRACE_SAMPLING_OPTIONS:SAMPLING_RATE") &&
        g_ascii_string_to_signed(value, 10, 1, NS_PER_S, &hertz, NULL)) {
        settings->recording->sample_period_ns = NS_PER_S / hertz;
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

static void visit_diagnostic(void *data, const Value *row)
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

/* The table also holds the environment, so nothing else may be taken from it. */
static void visit_system(void *data, const Value *row)
{
    Draft *draft = data;
    if (g_strcmp0(value_text(row[0]), "Hostname") == 0) {
        draft->recording.host = draft_text(draft, value_text(row[1]));
    }
}

/* nsys raises the first number of its schema when it changes what a table means. */
static bool is_known_schema(const char *version)
{
    return g_str_has_prefix(version, "2.") || g_str_has_prefix(version, "3.");
}

static void visit_export_setting(void *data, const Value *row)
{
    Draft *draft = data;
    Recording *recording = &draft->recording;
    const char *value = value_text(row[1]);
    if (value && g_strcmp0(value_text(row[0]), "EXPORT_SCHEMA_VERSION") == 0 &&
        !is_known_schema(value)) {
        g_autofree char *version = g_strndup(value, VERSION_BYTES_MAX);
        recording->unknown_schema = draft_text(draft, g_strcanon(version, G_CSET_DIGITS ".", '?'));
    }
    gint64 shift_ns = 0;
    if (value && g_strcmp0(value_text(row[0]), "EXPORT_PARAM_TIME_SHIFT") == 0 &&
        g_ascii_string_to_signed(value, 10, -TIME_MAX_NS, TIME_MAX_NS, &shift_ns, NULL)) {
        recording->first_ns = shift_ns;
    }
}

static void read_recording(Draft *draft)
{
    Recording *recording = &draft->recording;
    Settings settings = {.recording = recording};
    draft_scan(draft, "ANALYSIS_DETAILS", "duration startTime", visit_details, recording);
    draft_scan(draft, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", visit_start_time, recording);
    draft_scan(draft, "TARGET_INFO_SYSTEM_ENV", "name value", visit_system, draft);
    draft_scan(draft, "META_DATA_CAPTURE", "name value", visit_setting, &settings);
    draft_scan(draft, "META_DATA_EXPORT", "name value", visit_export_setting, draft);
    draft_scan(draft, "EXPORT_META_DATA", "name value", visit_export_setting, draft);
    draft_scan(draft, "DIAGNOSTIC_EVENT", "severity text", visit_diagnostic, draft);
    /* Since 2026, nsys says that it does not collect CUDA's trace even when it does. */
    recording->cuda_not_traced &= !settings.has_cuda_scope;
}

const Reader recording_reader = {
    STAGE_RECORDING, NULL,
    "ANALYSIS_DETAILS TARGET_INFO_SESSION_START_TIME TARGET_INFO_SYSTEM_ENV "
    "META_DATA_CAPTURE META_DATA_EXPORT EXPORT_META_DATA DIAGNOSTIC_EVENT",
    read_recording};
