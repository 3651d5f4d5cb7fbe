#include "tools/ask.h"

#include <errno.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/process.h"

/* A cold start from a network file system is slow. */
#define ASK_TIMEOUT_MS 30000
#define ANSWERS_MAX 64

/* A memo of facts about files, which no caller can tell from asking again. */
static GHashTable *answers;
G_LOCK_DEFINE_STATIC(answers);

static char *recall(const char *question)
{
    G_LOCK(answers);
    char *answer = answers ? g_strdup(g_hash_table_lookup(answers, question)) : NULL;
    G_UNLOCK(answers);
    return answer;
}

static void remember(const char *question, const char *answer)
{
    G_LOCK(answers);
    if (answers == NULL) {
        answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    } else if (g_hash_table_size(answers) >= ANSWERS_MAX) {
        g_hash_table_remove_all(answers);
    }
    g_hash_table_insert(answers, g_strdup(question), g_strdup(answer));
    G_UNLOCK(answers);
}

char *ask_tool(const char *const *argv, Error **error)
{
    struct stat file;
    if (stat(argv[0], &file) != 0) {
        error_set_errno(error, errno, "Cannot run %s", argv[0]);
        return NULL;
    }
    g_autofree char *command = g_strjoinv(" ", (char **)argv);
    g_autofree char *question =
        g_strdup_printf("%ju %jd %jd.%ld %s", (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                        (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec, command);
    char *known = recall(question);
    if (known != NULL) {
        return known;
    }
    g_auto(ProcessResult) result = {0};
    if (!process_run(&(ProcessSpec){.argv = argv, .timeout_ms = ASK_TIMEOUT_MS}, &result, error)) {
        return NULL;
    }
    g_autofree char *printed = process_result_text(&result);
    g_autofree char *answer = g_utf8_make_valid(printed, -1);
    if (result.status != 0) {
        error_set(error, ERROR_UNPROCESSABLE, "tool_failed",
                  "Run that command in a terminal; the installation may be incomplete.",
                  "`%s` failed with status %d: %.1000s", command, result.status, answer);
        return NULL;
    }
    remember(question, answer);
    return g_steal_pointer(&answer);
}
