#include "app/cli_ask.h"

#include <string.h>

#include "app/cli_call.h"

static const char *const report_parameters[] = {"id", "base", "new", NULL};
static const char *const tools[] = {"nsys", "ncu", NULL};

/* NULL unless `word` is `name=value`. */
static const char *value_of(const char *word, const char *name)
{
    size_t length = strlen(name);
    return strncmp(word, name, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

/* NULL if no word names a file for that parameter. */
static const char *add_files(NamedFiles *files, char **words, const char *parameter)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (; *words != NULL; words++) {
        if (value_of(*words, parameter) != NULL) {
            g_ptr_array_add(paths, (void *)value_of(*words, parameter));
        }
    }
    g_ptr_array_add(paths, NULL);
    return paths->len > 1 ? named_files_add(files, (const char *const *)paths->pdata) : NULL;
}

static Call *prepare(NamedFiles *files, const char *operation, char **words, Error **error)
{
    for (size_t i = 0; report_parameters[i] != NULL; i++) {
        add_files(files, words, report_parameters[i]);
    }
    g_autoptr(Call) call = named_files_call(files, operation, error);
    for (char **word = words; call != NULL && *word != NULL; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
        const char *value = g_strv_contains(report_parameters, name) ? add_files(files, words, name)
                                                                     : value_of(*word, name);
        if (g_strv_contains(tools, name)) {
            char **path = g_str_equal(name, "nsys") ? &files->nsys : &files->ncu;
            g_free(*path);
            *path = g_strdup(value);
        } else if (!call_set(call, name, value, error)) {
            return NULL;
        }
    }
    for (size_t i = 0; call != NULL && call->operation->parameters[i] != NULL; i++) {
        const char *name = call->operation->parameters[i]->name;
        bool is_given = false;
        for (char **word = words; *word != NULL; word++) {
            is_given |= value_of(*word, name) != NULL;
        }
        if (!is_given && !call_set(call, name, NULL, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&call);
}

int cli_ask(int argc, char **argv)
{
    g_auto(NamedFiles) files = {0};
    g_autoptr(Error) error = NULL;
    g_autoptr(Call) call = prepare(&files, argc > 1 ? argv[1] : "", argv + MIN(argc, 2), &error);
    return cli_answer(call, true, &error);
}
