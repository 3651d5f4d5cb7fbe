#include "tools/rules.h"

#define LEAVE_OUT "Leave it out."
#define IN_TERMINAL "Run the tool with this flag in a terminal."
#define BY_CELLS "Choose what is captured with the cell magic, or with start and stop."
#define BY_TIME                                                                                    \
    "Choose what is captured with the options --delay and --duration of `cellsight run`."
#define STARTS_PROGRAM "Cellsight decides how the program is started, signalled and ended"
#define NEW_NAME "Leave it out: a name that is taken gets a suffix."
#define NO_OVERWRITE "a report never overwrites another"
#define OWN_FLAGS "Give the flags themselves, or put them in the tool's `args` setting."

static const Rule pass = {.kind = RULE_PASS};

static const Rule nsys_rules[] = {
    {.kind = RULE_NAME, .names = "--output"},
    {.kind = RULE_ENABLE_ONLY, .names = "--after-collection-start --after-report-ready"},
    {RULE_REFUSED, "--help --version", "it prints a text and profiles nothing", IN_TERMINAL, NULL},
    {RULE_REFUSED, "--session --session-new", "Cellsight keeps one session for each kernel",
     LEAVE_OUT, NULL},
    {RULE_REFUSED, "--stop-on-exit", "a capture must end with its kernel to give a report",
     LEAVE_OUT, NULL},
    {RULE_REFUSED, "--capture-range", "it starts and stops collection behind Cellsight's back",
     BY_CELLS, "none"},
    {RULE_REFUSED, "--capture-range-end --nvtx-capture --hotkey-capture",
     "it belongs to --capture-range, which starts and stops collection behind Cellsight's back",
     BY_CELLS, NULL},
    {RULE_REFUSED,
     "--duration -d --delay -y --start-later -Y --duration-frames --start-frame-index",
     "a capture begins and ends with its cells, not with a timer", BY_CELLS, NULL},
    {RULE_REFUSED, "--kill", "the kernel outlives its captures", LEAVE_OUT, "none"},
    {RULE_REFUSED, "--force-overwrite", NO_OVERWRITE, NEW_NAME, "false"},
    {RULE_REFUSED, "--command-file", "the flags in a file cannot be checked before they act",
     OWN_FLAGS, NULL},
    {RULE_REFUSED, "--wait", "a cell's background child would make a dead kernel look alive",
     LEAVE_OUT, "primary"},
    {RULE_REFUSED, "--run-as", "another user cannot read the kernel's connection file",
     "Start Jupyter as that user.", NULL},
    {RULE_REFUSED, "--inherit-environment",
     "the kernel needs the environment that Jupyter gives it",
     "Change single variables with --env-var.", "true"},
    {0},
};

static const Rule ncu_rules[] = {
    {.kind = RULE_NAME, .names = "--export"},
    {.kind = RULE_IMPLIED, .names = "--nvtx --disable-profiler-start-stop"},
    {.kind = RULE_FILTER,
     .names = "--devices --filter-mode --kernel-id --kernel-name-base --kernel-name "
              "--launch-count --launch-skip-before-match --launch-skip --nvtx-exclude"},
    {.kind = RULE_CAPTURE_ONLY,
     .names = "--nvtx-include",
     .why = "ncu would add its launches to those of Cellsight's own range, and so measure more, "
            "even between captures. --nvtx-exclude and --kernel-name do narrow what is measured"},
    {.kind = RULE_CAPTURE_ONLY,
     .names = "--csv --disable-extra-suffixes --page --print-details --print-fp "
              "--print-kernel-base --print-metric-attribution --print-metric-instances "
              "--print-metric-name --print-nvtx-rename --print-rule-details --print-source "
              "--print-summary --print-units --rename-kernels-path --rename-kernels "
              "--resolve-source-file"},
    {RULE_REFUSED,
     "--help --version --chips --list-chips --list-metrics --list-rules --list-sections "
     "--list-sets --query-metrics-collection --query-metrics-mode --query-metrics",
     "it prints a text and profiles nothing", IN_TERMINAL, NULL},
    {RULE_REFUSED, "--section-folder-restore --rename-kernels-export",
     "it rewrites ncu's own configuration", IN_TERMINAL, NULL},
    {RULE_REFUSED,
     "--replay-mode --app-replay-buffer --app-replay-match --app-replay-mode "
     "--range-replay-options",
     "only single GPU kernels can be replayed in a live notebook",
     "For other kinds of replay, run ncu on a script in a terminal.", NULL},
    {RULE_REFUSED, "--profile-from-start --range-filter", "Cellsight decides when ncu collects",
     BY_CELLS, NULL},
    {RULE_REFUSED,
     "--mode --hostname --mps --mps-num-clients --mps-timeout --check-exit-code --kill "
     "--null-stdin --forward-signals",
     "Cellsight decides how the kernel is started, signalled and ended", LEAVE_OUT, NULL},
    {RULE_REFUSED, "--log-file --quiet", "Cellsight reads ncu's messages to explain failures",
     LEAVE_OUT, NULL},
    {RULE_REFUSED, "--config-file --config-file-path",
     "the flags in a file cannot be checked before they act", OWN_FLAGS, NULL},
    {RULE_REFUSED, "--force-overwrite", NO_OVERWRITE, NEW_NAME, NULL},
    {RULE_REFUSED, "--import --open-in-ui", "it opens a report and profiles nothing",
     "Double-click the report in JupyterLab, or run `cellsight report FILE`.", NULL},
    {0},
};

/* For a program, these come before the rules above. */
static const Rule nsys_program_rules[] = {
    {RULE_REFUSED, "--session --session-new --stop-on-exit --run-as", STARTS_PROGRAM, LEAVE_OUT,
     NULL},
    {RULE_REFUSED, "--kill", STARTS_PROGRAM, LEAVE_OUT, "none"},
    {RULE_REFUSED, "--wait", "a run ends with the command's own process",
     "Have the command wait for its children.", "primary"},
    {RULE_REFUSED, "--inherit-environment", STARTS_PROGRAM, "Put `env -i` in front of the command.",
     "true"},
    {RULE_REFUSED, "--capture-range", "it starts and stops collection behind Cellsight's back",
     BY_TIME, "none"},
    {RULE_REFUSED,
     "--capture-range-end --nvtx-capture --hotkey-capture --duration -d --delay -y --start-later "
     "-Y --duration-frames --start-frame-index",
     "it starts or stops collection behind Cellsight's back", BY_TIME, NULL},
    {0},
};

static const Rule ncu_program_rules[] = {
    {.kind = RULE_FILTER, .names = "--nvtx-include"},
    {.kind = RULE_PASS,
     .names = "--profile-from-start --range-filter --disable-profiler-start-stop"},
    {RULE_REFUSED,
     "--replay-mode --app-replay-buffer --app-replay-match --app-replay-mode "
     "--range-replay-options",
     "Cellsight runs the program once, and replays single GPU kernels",
     "Run ncu itself, and read its report with `cellsight report`.", "kernel"},
    {RULE_REFUSED,
     "--mode --hostname --mps --mps-num-clients --mps-timeout --check-exit-code --kill "
     "--null-stdin --forward-signals",
     STARTS_PROGRAM, LEAVE_OUT, NULL},
    {RULE_REFUSED, "--target-processes", "the program is a child of the process that ncu starts",
     "Choose processes with --target-processes-filter.", "all"},
    {0},
};

static const Rule prints = {.kind = RULE_REFUSED,
                            .why = "it acts when ncu prints a report",
                            .instead = "Give it to `ncu --import` afterwards."};

static const char path_flags[] =
    "--python-functions-trace --debug-symbols --ib-net-info-files --ib-net-info-output "
    "--section-folder --section-folder-recursive --source-folders --preload-library "
    "--injection-path-32 --injection-path-64 --rename-kernels-path --resolve-source-file";

static bool lists(const char *names, const char *name)
{
    g_auto(GStrv) each = g_strsplit(names, " ", 0);
    return g_strv_contains((const char *const *)each, name);
}

static const Rule *find(const Rule *rules, const char *name, const Rule *otherwise)
{
    for (const Rule *rule = rules; rule->names; rule++) {
        if (lists(rule->names, name)) {
            return rule;
        }
    }
    return otherwise;
}

const Rule *rule_for(ToolKind kind, const char *name)
{
    return find(kind == TOOL_NSYS ? nsys_rules : ncu_rules, name, &pass);
}

const Rule *rule_for_program(ToolKind kind, const char *name)
{
    const Rule *usual = rule_for(kind, name);
    return find(kind == TOOL_NSYS ? nsys_program_rules : ncu_program_rules, name,
                usual->kind == RULE_CAPTURE_ONLY ? &prints : usual);
}

bool rule_takes_path(const char *name)
{
    return lists(path_flags, name);
}
