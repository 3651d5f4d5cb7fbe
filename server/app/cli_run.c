#include "app/cli_run.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/cli_call.h"
#include "app/cli_run_result.h"
#include "app/python.h"
#include "app/scratch.h"
#include "base/process.h"
#include "store/data_folder.h"

/* As a shell has them. */
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127
#define PYTHON_MS 60000

static int run_notebook(RunLine *line)
{
    GPtrArray *words = line->handed_on;
    g_ptr_array_insert(words, 0, g_strdup("run"));
    g_ptr_array_add(words, g_strdup("--"));
    g_ptr_array_add(words, g_strdup(line->notebook));
    for (char *const *arg = line->order.args; *arg != NULL; arg++) {
        g_ptr_array_add(words, g_strdup(*arg));
    }
    g_ptr_array_add(words, NULL);
    return python_exec("own.notebook", (int)words->len - 1, (char **)words->pdata);
}

/* 0 if the program can be started, or else the exit status. */
static int check_program(const char *program, Error **error)
{
    g_autofree char *found = g_find_program_in_path(program);
    if (found != NULL) {
        return 0;
    }
    bool exists = g_file_test(program, G_FILE_TEST_EXISTS);
    bool is_path = strchr(program, '/') != NULL;
    error_set(error, ERROR_UNPROCESSABLE, "program_failed",
              exists ? "For a script, name its interpreter too: `cellsight run -- python train.py`."
                     : "Give the program and each of its arguments as a word of its own.",
              "Cannot run %s: %s.", program,
              !is_path ? "there is no such command" : g_strerror(exists ? EACCES : ENOENT));
    return exists && is_path ? EXIT_NOT_RUNNABLE : EXIT_NOT_FOUND;
}

/* Every process of a session has this variable. */
static bool check_not_nested(Error **error)
{
    return g_getenv("CELLSIGHT_LAUNCH") == NULL ||
           error_set(error, ERROR_CONFLICT, "already_profiled",
                     "Run the command plainly: the capture around it holds its work too.",
                     "This process is already under a profiler, which cannot hold a second one.");
}

/* Only Python knows where JupyterLab keeps them, and reads their JSON5. NULL if there is none. */
static json_t *read_inherited_settings(void)
{
    g_autofree char *launcher = python_launcher(NULL);
    const char *argv[] = {launcher, "inherited_json", NULL};
    g_auto(ProcessResult) result = {0};
    bool is_read =
        launcher != NULL &&
        process_run(&(ProcessSpec){.argv = argv, .timeout_ms = PYTHON_MS}, &result, NULL);
    return is_read ? json_loads(result.out, 0, NULL) : NULL;
}

static void print_warnings(const Settings *settings)
{
    g_autoptr(json_t) warnings = settings_warnings(settings);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        g_printerr("cellsight: %s\n", json_string_value(json_array_get(warnings, i)));
    }
}

static void announce_to_nobody(void *data G_GNUC_UNUSED, json_t *event)
{
    json_decref(event);
}

/* What the library has to say, the report's notes say too. */
static void drop_message(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                         const char *message G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

/* Returns a wait status, like the next. */
static int profile_with(const ProgramContext *context, const RunLine *line)
{
    g_auto(ProgramOutcome) outcome = {0};
    g_autoptr(Error) error = NULL;
    if (!program_profile(context, &line->order, &outcome, &error)) {
        run_result_print_failure(line, error);
        return outcome.ending != 0 ? W_EXITCODE(0, outcome.ending) : W_EXITCODE(EXIT_TROUBLE, 0);
    }
    bool has_report = run_result_print(context, line, &outcome);
    int wait_status = outcome.last_run.wait_status;
    return wait_status == 0 && !has_report ? W_EXITCODE(EXIT_TROUBLE, 0) : wait_status;
}

static int profile_in(const char *scratch, const Relay *relay, const RunLine *line)
{
    g_autofree char *data_folder = data_folder_find();
    g_autofree char *owner = proc_owner_name(proc_identify(getpid()));
    g_autofree char *here = g_get_current_dir();
    /* If we are killed, the user's next server delivers what nsys has written. */
    scratch_claim(scratch, owner, data_folder);
    g_autoptr(Database) database = database_create(data_folder, scratch);
    g_autoptr(json_t) inherited = read_inherited_settings();
    g_autoptr(Settings) settings = settings_create(database, inherited);
    Library *library = library_create(&(LibraryConfig){
        .database = database,
        .settings = settings,
        .host = {.announce = announce_to_nobody},
        .owner = owner,
        .root = here,
        .data_folder = data_folder,
        .local_contents = true,
    });
    int wait_status = profile_with(&(ProgramContext){settings, library, scratch, relay}, line);
    print_warnings(settings);
    library_destroy(library);
    return wait_status;
}

static int profile(const RunLine *line)
{
    g_autoptr(Error) error = NULL;
    int status = check_program(line->order.command[0], &error);
    Relay relay;
    if (status == 0 && check_not_nested(&error) && relay_begin(&relay, &error)) {
        g_autofree char *scratch = g_build_filename(g_get_tmp_dir(), "cellsight-XXXXXX", NULL);
        if (g_mkdtemp(scratch) != NULL) {
            g_autofree char *absolute = realpath(scratch, NULL);
            int wait_status = profile_in(absolute, &relay, line);
            folder_remove(absolute);
            return wait_status;
        }
        error_set_errno(&error, errno, "Cannot make a folder in %s", g_get_tmp_dir());
    }
    run_result_print_failure(line, error);
    return W_EXITCODE(status != 0 ? status : EXIT_TROUBLE, 0);
}

int cli_run(int argc G_GNUC_UNUSED, char **argv)
{
    g_auto(RunLine) line = {0};
    g_autoptr(Error) error = NULL;
    if (!run_line_init(&line, argv, &error)) {
        run_result_print_failure(&line, error);
        return EXIT_TROUBLE;
    }
    if (line.help) {
        run_line_print_help();
        return EXIT_SUCCESS;
    }
    if (line.notebook != NULL) {
        return run_notebook(&line);
    }
    if (g_getenv("CELLSIGHT_DEBUG") == NULL) {
        g_log_set_handler(G_LOG_DOMAIN, G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE, drop_message,
                          NULL);
    }
    int wait_status = profile(&line);
    if (WIFSIGNALED(wait_status)) {
        relay_exit(wait_status);
    }
    return WEXITSTATUS(wait_status);
}
