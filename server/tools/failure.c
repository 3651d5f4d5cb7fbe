#include "tools/failure.h"

#include <string.h>

/* Of a long output, the end says what went wrong. */
#define QUOTE_CHARACTERS_MAX 2000
#define AGENT_LOST                                                                                 \
    "(?m)^End of file$|Agent launcher failed|Connection to Agent lost|Broken pipe|"                \
    "Connection reset by peer|ProtobufComm/Client/"

typedef struct {
    const char *pattern; /* Loose, since the wording differs between versions. */
    const char *reason;
    const char *cause;
    const char *fix;
} Failure;

/* Causes come before the symptoms that follow from them, such as "No kernels were profiled". */
static const Failure failures[] = {
    {"ERR_NVGPUCTRPERM", "counters_forbidden",
     "The driver keeps the GPU's performance counters for administrators.", FIX_COUNTERS},
    {"driver resource (was|is) unavailable", "counters_busy",
     "Another program, such as DCGM or a second profiler, holds the GPU's performance counters.",
     "Run `dcgmi profile --pause`, or wait for the other profiler to end."},
    {"InterprocessLockFailed|Failed to (create|open).*(/nvidia/|lock ?file|nsight-compute-lock)",
     "temp_folder_unusable", "Another user's files in the temporary folder are in the tool's way.",
     "Start Jupyter, or the command, with TMPDIR set to a folder of your own."},
    {"driver is not compatible with Nsight Compute", "driver_incompatible",
     "This Nsight Compute does not work with the installed driver.",
     "Set ncu.installationPath to a version that matches the driver; 2025.2.1 is the last for "
     "CUDA 12."},
    {"failed to connect to the CUDA driver", "driver_missing", "No NVIDIA driver answers.",
     FIX_DRIVER},
    {"Cannot lock GPU clock.*MIG", "clocks_not_lockable",
     "The GPU is a MIG instance, whose clocks cannot be locked.",
     "Enable Nsight Compute with --clock-control none."},
    {"Failed to save memory for replay", "replay_memory",
     "There is no room to save the GPU's memory between replays of a kernel.",
     "Collect fewer metrics (a smaller --set), or hold less memory on the GPU."},
    {"CUPTI_ERROR_MULTIPLE_SUBSCRIBERS", "profiler_conflict",
     "Another profiler, such as torch.profiler, is tracing CUDA in the same process.",
     "Remove the other profiler from the code. In a notebook, restart the kernel too."},
    {"importer binary and its dependencies were not found", "importer_missing",
     "This Nsight Systems lacks its importer, or a library for it, so it leaves a .qdstrm file and "
     "no report.",
     "`cellsight doctor` names what is missing. Or convert the file elsewhere with "
     "`QdstrmImporter -i FILE.qdstrm`."},
    {"(?s)created in Nsight Systems version.{0,200}newer", "report_too_new",
     "The report comes from a newer Nsight Systems than the one installed here.",
     "Upgrade Nsight Systems, or run `nsys export --type sqlite` where the report was recorded and "
     "open the result."},
    {"different definitions of the same VmTidToPidInfo", "recording_inconsistent",
     "nsys could not make a report of its recording, perhaps because thread ids were reused.",
     "Record a shorter capture, or try --sample=none --cpuctxsw=none."},
    {"missing required fields: [\\w, ]*SessionStopReason", "recording_unfinished",
     "nsys never finished this recording: its agent was killed, or its disk was full.",
     "Check the free space in TMPDIR, and capture again."},
    {"Connection to Agent lost", "tool_died", "nsys's agent has crashed.",
     "In a notebook, the kernel runs on. Restart it when you can spare its variables; it will be "
     "profiled again. In a shell, run the command again."},
    {"No space left on device", "disk_full", "A disk is full.",
     "Free some space in TMPDIR and in the output folder."},
    {"No kernels were profiled|No results were matched", "no_kernels",
     "No GPU kernel was profiled.", FIX_NO_KERNELS},
    {"does not contain CUDA kernel data", "no_kernels_traced", "No GPU kernel was traced.",
     "If the code does launch kernels: trace forked workers with --trace-fork-before-exec=true, "
     "use "
     "an nsys that is no older than the driver, and on WSL set CuptiUseRawGpuTimestamps=false in "
     "the file that `nsys -z` names."},
    {"CPU IP/backtrace sampling (is )?not supported", "sampling_unavailable",
     "The CPU cannot be sampled here; GPU tracing still works.", FIX_SAMPLING},
};

/* Of the dump of an exception, only its text means anything to a user. */
static char *readable(const char *output)
{
    g_autofree char *text = g_strstrip(g_utf8_make_valid(output ? output : "", -1));
    g_autoptr(GRegex) pattern = g_regex_new("ErrorText[^\"]{0,40}\"(.+)\"", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, text, 0, &match) ? g_match_info_fetch(match, 1)
                                                   : g_steal_pointer(&text);
}

static const char *tail_of(const char *text)
{
    long length = g_utf8_strlen(text, -1);
    return g_utf8_offset_to_pointer(text, MAX(0, length - QUOTE_CHARACTERS_MAX));
}

/* A short output is quoted whole; of a long one, the part from the telling line on. */
static char *quote_around(const char *text, int position)
{
    const char *start = text;
    if (tail_of(text) != text) {
        const char *newline = memrchr(text, '\n', (size_t)position);
        start = newline ? newline + 1 : text + position;
    }
    return g_utf8_substring(start, 0, MIN(g_utf8_strlen(start, -1), QUOTE_CHARACTERS_MAX));
}

bool failure_recognise(const char *output, Error **error)
{
    g_autofree char *text = readable(output);
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(failures[i].pattern, G_REGEX_CASELESS, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int position = 0;
        if (g_regex_match(pattern, text, 0, &match) &&
            g_match_info_fetch_pos(match, 0, &position, NULL)) {
            g_autofree char *words = quote_around(text, position);
            error_set(error, ERROR_UNPROCESSABLE, failures[i].reason, failures[i].fix,
                      "%s The tool said: %s", failures[i].cause, words);
            return true;
        }
    }
    return false;
}

bool failure_is_agent_lost(const char *output)
{
    return output != NULL && g_regex_match_simple(AGENT_LOST, output, G_REGEX_RAW, 0);
}

bool failure_explain(ToolKind kind, const char *doing, const char *output, Error **error)
{
    if (failure_recognise(output, error)) {
        return false;
    }
    g_autofree char *text = readable(output);
    return error_set(error, ERROR_UNPROCESSABLE, "tool_failed",
                     "Run `cellsight doctor` to check this machine.", "%s could not %s. %s%s",
                     tool_title(kind), doing, *text ? "It said: " : "It gave no reason.",
                     tail_of(text));
}

bool failure_explain_launch(ToolKind kind, const char *doing, const char *output, Error **error)
{
    g_autoptr(Error) cause = NULL;
    bool is_explained =
        failure_recognise(output, &cause) && !g_str_equal(cause->reason, "tool_died");
    if (is_explained || kind != TOOL_NSYS || !failure_is_agent_lost(output)) {
        return failure_explain(kind, doing, output, error);
    }
    g_autofree char *text = readable(output);
    return error_set(error, ERROR_UNPROCESSABLE, "tool_died",
                     "Try again. If it keeps happening, run `cellsight doctor`.",
                     "nsys lost its agent before it could %s. It said: %s", doing, tail_of(text));
}

/* nsys has many wordings for a lost agent, so one that is not known counts too. */
bool failure_is_worth_another_start(ToolKind kind, const Error *error)
{
    return kind == TOOL_NSYS &&
           (g_str_equal(error->reason, "tool_died") || g_str_equal(error->reason, "tool_failed"));
}
