#include "tools/trial.h"

#include <string.h>

#include "base/proc.h"
#include "base/process.h"
#include "tools/failure.h"
#include "tools/rules.h"

#define TRIAL_TIMEOUT_MS 60000
/* Both tools check their flags first, and stop when they then miss the program or the report. */
#define MISSING_PROGRAM "/nonexistent/cellsight-trial"
/* The last two: a flag that `nsys profile` lacks, and one whose partner may be given elsewhere. */
#define NO_OBJECTION                                                                               \
    "Executable .*not found|" MISSING_PROGRAM "|unrecognised option|must be specified"

typedef struct {
    GPtrArray *argv;
    GHashTable *names;
    const Option *doubted; /* The last flag in doubt. */
    unsigned doubts;
    bool partial; /* A flag had to be left out. */
} Trial;

static void trial_add(Trial *trial, const Help *help, char *const *list)
{
    for (; *list != NULL; list++) {
        g_autofree char *name = g_strndup(*list, strcspn(*list, "="));
        const Option *option = help_find(help, name);
        /* A relative path means the kernel's directory, which is not ours. */
        if (rule_takes_path(name) && strstr(*list, "=/") == NULL) {
            trial->partial = true;
            continue;
        }
        bool repeated = !g_hash_table_add(trial->names, option->name);
        if (repeated || (option->value != VALUE_NONE && !option_is_boolean(option))) {
            trial->doubted = option;
            trial->doubts++;
        }
        g_ptr_array_add(trial->argv, *list);
    }
}

/* ncu looks sets and sections up only when it needs their metrics. */
static bool needs_metric_list(const Trial *trial)
{
    return !trial->partial && (g_hash_table_contains(trial->names, "--set") ||
                               g_hash_table_contains(trial->names, "--section"));
}

static bool explain(const Trial *trial, ToolKind kind, char *words, Error **error)
{
    char *usage = strstr(words, "usage: nsys");
    if (usage != NULL) {
        *usage = '\0';
    }
    if (failure_recognise(words, error)) {
        return false;
    }
    g_autofree char *hint =
        trial->doubts == 1
            ? g_strdup_printf("%s: %.400s", trial->doubted->name, trial->doubted->about->str)
            : g_strdup("Correct the flag that it names; the tool's --help lists the values.");
    return error_set(error, ERROR_INVALID, "invalid_flag_value", hint,
                     "%s does not accept these flags: %.2000s", tool_name(kind), g_strstrip(words));
}

/* The agent leaves nsys's process group, so only its environment shows whose it is. */
static void end_strays(const char *mark)
{
    g_autoptr(GArray) found = proc_find(mark);
    for (unsigned i = 0; i < found->len; i++) {
        proc_kill(g_array_index(found, Proc, i));
    }
}

static bool judge(const Tool *tool, const Help *help, char *const *launch, char *const *capture,
                  Error **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Trial trial = {.argv = argv, .names = names};
    g_ptr_array_add(argv, tool->path);
    /* `nsys profile` takes the flags of both `launch` and `start`. */
    g_ptr_array_add(argv, (char *)(tool->kind == TOOL_NSYS ? "profile" : "--config-file=off"));
    trial_add(&trial, help, launch);
    trial_add(&trial, help, capture);
    if (trial.doubts == 0) {
        return true;
    }
    if (tool->kind == TOOL_NCU && capture[0] != NULL) {
        g_ptr_array_add(argv, (char *)"--import");
    }
    bool listing = needs_metric_list(&trial);
    g_ptr_array_add(argv, (char *)(listing ? "--list-metrics" : MISSING_PROGRAM));
    g_ptr_array_add(argv, NULL);

    g_autofree char *id = g_uuid_string_random();
    g_autofree char *mark = g_strconcat("CELLSIGHT_TRIAL=", id, NULL);
    const char *const env[] = {mark, NULL};
    ProcessSpec spec = {
        .argv = (const char *const *)argv->pdata, .env = env, .timeout_ms = TRIAL_TIMEOUT_MS};
    g_auto(ProcessResult) result = {0};
    if (!process_run(&spec, &result, error)) {
        end_strays(mark);
        return false;
    }
    g_autofree char *printed = process_result_text(&result);
    g_autofree char *words = g_utf8_make_valid(printed, -1);
    if (listing && strstr(words, "No metrics to collect") != NULL) {
        return error_set(error, ERROR_INVALID, "invalid_flag_value",
                         "`ncu --list-sets` lists the sets, such as basic, detailed and full.",
                         "ncu finds no metrics in the given --set: %.2000s", words);
    }
    /* On a busy machine, that can come before nsys misses the program. The agent then stays. */
    if (failure_is_agent_lost(words)) {
        end_strays(mark);
        return true;
    }
    bool accepted = listing ? result.status == 0 : g_regex_match_simple(NO_OBJECTION, words, 0, 0);
    return accepted || explain(&trial, tool->kind, words, error);
}

/* When it launches, ncu misses the program before it reads its filters. When it imports, after. */
static bool judge_launch_filters(const Tool *tool, const Help *help, char *const *launch,
                                 Error **error)
{
    g_autoptr(GStrvBuilder) filters = g_strv_builder_new();
    for (; *launch != NULL; launch++) {
        g_autofree char *name = g_strndup(*launch, strcspn(*launch, "="));
        if (rule_for(tool->kind, name)->kind == RULE_FILTER) {
            g_strv_builder_add(filters, *launch);
        }
    }
    g_auto(GStrv) alone = g_strv_builder_end(filters);
    return judge(tool, help, (char *const[]){NULL}, alone, error);
}

bool trial_run(const Tool *tool, const Help *help, char *const *launch, char *const *capture,
               Error **error)
{
    return judge(tool, help, launch, capture, error) &&
           judge_launch_filters(tool, help, launch, error);
}
