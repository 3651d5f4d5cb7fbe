#include <locale.h>
#include <stdio.h>

#include <glib.h>

#include "app/cli_ask.h"
#include "app/cli_doctor.h"
#include "app/cli_export.h"
#include "app/cli_list.h"
#include "app/cli_report.h"
#include "app/cli_run.h"
#include "app/python.h"
#include "app/serve.h"
#include "app/supervisor.h"
#include "tools/gpu_probe.h"

#define EXIT_USAGE 2

static const struct {
    const char *word;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL for one that only we run. */
    const char *module;  /* In place of `run`: the Python module that does the work. */
} commands[] = {
    {"run", cli_run, "Profile a command or a notebook", NULL},
    {"report", cli_report, "Say where the time went in a report", NULL},
    {"compare", cli_compare, "Say what changed between two reports", NULL},
    {"view", NULL, "Show reports in your browser, without JupyterLab", "view"},
    {"export", cli_export, "Write a page or a trace that is safe to share", NULL},
    {"list", cli_list, "List your reports", NULL},
    {"mcp", NULL, "Serve a coding agent over the Model Context Protocol", "agent"},
    {"kernel", NULL, "Install a kernel that starts under a tool", "own.install"},
    {"doctor", cli_doctor, "Check that this machine can profile", NULL},
    {"serve", cli_serve, "The daemon; Jupyter starts it", NULL},
    {"ask", cli_ask, NULL, NULL},
    {"supervise", cli_supervise, NULL, NULL},
    {"import", cli_import, NULL, NULL},
    {GPU_PROBE_COMMAND, gpu_probe_main, NULL, NULL},
};

static void print_usage(FILE *stream)
{
    (void)fputs("Usage: cellsight COMMAND [OPTION...]\n\n"
                "Profiles notebook cells and programs with Nsight Systems and Nsight Compute.\n"
                "Try `cellsight run -- python train.py`, or `%load_ext cellsight` in a notebook.\n"
                "Or run `jupyter lab`, and open the NVIDIA Nsight menu.\n\n",
                stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].summary != NULL) {
            (void)fprintf(stream, "  %-11s %s\n", commands[i].word, commands[i].summary);
        }
    }
    (void)fputs("\n  --version   Show the version\n"
                "  --help      Show this; after a command, its options\n",
                stream);
}

int main(int argc, char **argv)
{
    /* Characters only: numbers are read and written with a point, whatever the locale. */
    (void)setlocale(LC_CTYPE, "");
    const char *word = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(word, commands[i].word)) {
            return commands[i].run != NULL ? commands[i].run(argc - 1, argv + 1)
                                           : python_exec(commands[i].module, argc - 1, argv + 1);
        }
    }
    if (g_str_equal(word, "--version")) {
        puts("cellsight " CELLSIGHT_VERSION);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (argc > 1) {
        (void)fprintf(stderr, "cellsight has no command called %s.\n\n", word);
    }
    print_usage(stderr);
    return EXIT_USAGE;
}
