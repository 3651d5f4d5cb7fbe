#include "app/cli_run_result.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "app/cli_call.h"
#include "base/json.h"
#include "operations/operations.h"
#include "program/program_place.h"

static Report *open_listed(void *library, const char *id, Error **error)
{
    return library_open(library, id, error);
}

/* Unlike a notebook, we can wait for a baseline whose index has left the cache. */
static Report *open_baseline(void *library, const char *id)
{
    return library_open(library, id, NULL);
}

static bool look_up(void *library, const char *id, Pool *pool, Listing *listing, Error **error)
{
    g_autoptr(json_t) entry = library_get(library, id, error);
    *listing = (Listing){.name = pool_text(pool, json_get_text(entry, "name")),
                         .file = pool_text(pool, json_get_text(entry, "file"))};
    listing->baseline_id =
        pool_keep(pool, library_baseline(library, id, &listing->baseline_is_pinned), g_free);
    return entry != NULL;
}

/* An operation's reply. `parameters` is names and values in turn, then NULL. */
static char *ask(Library *library, const char *operation, const char *const *parameters,
                 Error **error)
{
    const Finder finder = {
        .open = open_listed, .look_up = look_up, .open_if_ready = open_baseline, .data = library};
    g_autoptr(Call) call = call_create(operations_find(operation), finder);
    for (; *parameters != NULL; parameters += 2) {
        call_set(call, parameters[0], parameters[1], NULL);
    }
    if (!call_run(call, error)) {
        return NULL;
    }
    GString *reply = g_string_new(NULL);
    g_autoptr(GString) piece = g_string_new(NULL);
    do {
        document_read(call->reply, g_string_truncate(piece, 0));
        g_string_append_len(reply, piece->str, (gssize)piece->len);
    } while (piece->len > 0);
    return g_string_free(reply, false);
}

static json_t *ask_json(Library *library, const char *operation, const char *const *parameters)
{
    g_autofree char *reply = ask(library, operation, parameters, NULL);
    json_t *value = reply != NULL ? json_loads(reply, 0, NULL) : NULL;
    return value != NULL ? value : json_null();
}

static json_t *create_result(const RunLine *line)
{
    const Rank *rank = &line->order.rank;
    return json_pack("{s:n, s:n, s:o?, s:n, s:n, s:n, s:n, s:n}", "status", "exit_status", "rank",
                     rank->world_size > 0 ? json_integer(rank->number) : NULL, "report", "text",
                     "summary", "comparison", "error");
}

static void print_result(const RunLine *line, json_t *result, const Error *error)
{
    if (error != NULL) {
        cli_print_error(error, false);
        json_object_set_new(result, "error", error_to_json(error));
    }
    if (line->json) {
        g_autofree char *text = json_to_text(result);
        g_autofree char *whole_line = g_strconcat(text, "\n", NULL);
        fd_write_all(STDOUT_FILENO, whole_line, strlen(whole_line));
    }
}

void run_result_print_failure(const RunLine *line, const Error *error)
{
    g_autoptr(json_t) result = create_result(line);
    print_result(line, result, error);
}

/* The report is safe by now, so an interrupt may end the wait for its summary. One that came
 * earlier was meant for the program. */
typedef struct {
    const ProgramContext *context;
    Cancel *done;
} Impatience;

static void *await_interrupt(void *data)
{
    const Impatience *impatience = data;
    const Relay *relay = impatience->context->relay;
    struct pollfd fds[] = {{.fd = relay->fd, .events = POLLIN},
                           {.fd = cancel_fd(impatience->done), .events = POLLIN}};
    while (cancel_check(impatience->done, NULL)) {
        poll(fds, G_N_ELEMENTS(fds), -1);
        if (relay_take_ending(relay) == SIGINT) {
            library_stop(impatience->context->library);
        }
    }
    return NULL;
}

/* The shorter of a file's names, from here and from the root. */
static const char *shorten(const char *file)
{
    g_autofree char *here = realpath(".", NULL);
    const char *below = here != NULL ? path_below(here, file) : NULL;
    return below != NULL ? below : file;
}

/* The ranks' summaries would bury each other, and each knows only of its own waiting. */
static void print_rank(const Rank *rank, const char *file, const char *stem)
{
    (void)fprintf(stderr, "cellsight: Rank %d of %d wrote %s\n", rank->number, rank->world_size,
                  file);
    if (rank->number == 0) {
        const char *slash = strrchr(file, '/');
        g_autofree char *start =
            g_strdup_printf("%.*s%s", slash != NULL ? (int)(slash + 1 - file) : 0, file, stem);
        g_autofree char *typed = program_describe((char *const[]){start, NULL});
        (void)fprintf(stderr, "cellsight: To see the whole job: cellsight report %s.rank*%s\n",
                      typed, strrchr(file, '.'));
    }
}

static void print_text(const RunLine *line, const ProgramOutcome *outcome, const json_t *report,
                       const char *summary)
{
    const char *file = shorten(json_get_text(report, "file"));
    const char *notes = json_get_text(report, "tool_output");
    bool is_rank = line->order.rank.world_size > 0;
    if (summary != NULL && !is_rank) {
        (void)fprintf(stderr, "\n%s\n", summary);
    }
    if (notes != NULL && *notes != '\0') {
        (void)fprintf(stderr, "%s\n\n", notes);
    }
    if (is_rank) {
        print_rank(&line->order.rank, file, outcome->job_stem);
    } else {
        (void)fprintf(stderr, "Report: %s\n", file);
    }
}

static void add_analysis(json_t *result, Library *library, const char *id)
{
    json_object_set_new(result, "summary",
                        ask_json(library, "summary", (const char *[]){"id", id, NULL}));
    bool is_pinned = false;
    g_autofree char *base = library_baseline(library, id, &is_pinned);
    if (base != NULL) {
        const char *pair[] = {"base", base, "new", id, "limit", "20", NULL};
        json_object_set_new(result, "comparison", ask_json(library, "compare", pair));
    }
}

static bool read_and_print(Library *library, const RunLine *line, const ProgramOutcome *outcome)
{
    const char *id = outcome->report_id;
    g_autoptr(json_t) result = create_result(line);
    json_object_set_new(result, "status", json_string(program_run_status(&outcome->last_run)));
    json_object_set_new(result, "exit_status",
                        json_integer(program_run_exit_status(&outcome->last_run)));
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) written = library_wait(library, id, &error);
    if (written == NULL) {
        print_result(line, result, error);
        return false;
    }
    g_autofree char *summary = NULL;
    if (line->json || line->order.rank.world_size == 0) {
        summary = ask(library, "brief", (const char *[]){"id", id, "format", "text", NULL}, &error);
    } else {
        report_close(library_open(library, id, &error));
    }
    error_prefix(&error, "The report is written, but was not read. ");
    g_autoptr(json_t) listed = library_get(library, id, NULL);
    json_object_set(result, "report", listed != NULL ? listed : written);
    json_object_set_new(result, "text", json_text(summary));
    if (!line->json) {
        print_text(line, outcome, written, summary);
    } else if (summary != NULL) {
        add_analysis(result, library, id);
    }
    print_result(line, result, error);
    return true;
}

bool run_result_print(const ProgramContext *context, const RunLine *line,
                      const ProgramOutcome *outcome)
{
    relay_take_ending(context->relay);
    g_autoptr(Cancel) done = cancel_create();
    Impatience impatience = {context, done};
    GThread *thread = g_thread_new("interrupt", await_interrupt, &impatience);
    bool has_report = read_and_print(context->library, line, outcome);
    cancel_request(done);
    g_thread_join(thread);
    return has_report;
}
