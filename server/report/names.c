#include "report/names.h"

#include <glib.h>
#include <stdbool.h>

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

typedef struct {
    const char *start;
    const char *end;
} Span;

static bool is_word_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

/* What follows the bracket that closes the one at `open`, or the end of the text. */
static const char *skip_brackets(const char *open)
{
    int depth = 0;
    const char *next = open;
    do {
        depth += (*next == '<' || *next == '(') - (*next == '>' || *next == ')');
        next++;
    } while (depth > 0 && *next != '\0');
    return next;
}

/* Finds the last word before the parameters, and its template arguments. False unless the text is
 * shaped like a C++ function. */
static bool find_function(const char *name, Span *word, Span *arguments)
{
    const char *next = name;
    while (*next != '\0') {
        if (is_word_char(*next)) {
            *arguments = (Span){0};
            word->start = next;
            while (is_word_char(*next)) {
                next++;
            }
            word->end = next;
        } else if (*next == '<' || g_str_has_prefix(next, ANONYMOUS_NAMESPACE)) {
            arguments->start = next;
            arguments->end = next = skip_brackets(next);
        } else if (*next == '(') {
            return word->start != NULL && next[-1] != ' ';
        } else if (strchr(" :*&", *next) != NULL) {
            next++;
        } else {
            return false;
        }
    }
    return word->start != NULL && (arguments->start != NULL || strstr(name, "::") != NULL);
}

/* Frameworks run many different operations through one launcher, whose name alone says nothing. */
static bool is_launcher(const char *word)
{
    static const char *const launchers[] = {"Kernel",
                                            "Kernel2",
                                            "device_kernel",
                                            "reduce_kernel",
                                            "_kernel_agent",
                                            "multi_tensor_apply_kernel",
                                            NULL};
    return g_strv_contains(launchers, word) || g_str_has_suffix(word, "elementwise_kernel");
}

/* Whether a word among a launcher's template arguments is plumbing rather than an operation. */
static bool is_plumbing(const char *word)
{
    static const char *const words[] = {
        "void",          "bool",          "char",          "short",    "long",
        "float",         "double",        "unsigned",      "signed",   "const",
        "true",          "false",         "lambda",        "operator", "instance",
        "array",         "Array",         "Half",          "BFloat16", "complex",
        "BinaryFunctor", "AUnaryFunctor", "BUnaryFunctor", "ReduceOp", "func_wrapper_t",
        "unnamed",       "anonymous",     "namespace",     NULL};
    static const char *const prefixes[] = {
        "gpu_kernel", "gpu_index_kernel", "TensorIterator", "TensorListMeta",
        "__",         "ParallelAgent"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(word, prefixes[i])) {
            return true;
        }
    }
    return strlen(word) <= strlen("int") || g_ascii_isdigit(*word) || g_strv_contains(words, word);
}

static char *find_operation(Span arguments)
{
    const char *next = arguments.start;
    while (next != arguments.end) {
        const char *start = next;
        while (next != arguments.end && is_word_char(*next)) {
            next++;
        }
        if (next == start) {
            next++;
            continue;
        }
        g_autofree char *word = g_strndup(start, (size_t)(next - start));
        bool is_namespace = g_str_has_prefix(next, "::");
        if (!is_namespace && !is_plumbing(word)) {
            return g_steal_pointer(&word);
        }
    }
    return NULL;
}

/* Takes in the namespace just before a word: "gemvx::kernel". */
static Span with_namespace(const char *name, Span word)
{
    const long separator = (long)strlen("::");
    if (word.start - name > separator && g_str_has_prefix(word.start - separator, "::") &&
        is_word_char(word.start[-separator - 1])) {
        for (word.start -= separator; word.start != name && is_word_char(word.start[-1]);) {
            word.start--;
        }
    }
    return word;
}

char *name_shorten(const char *name)
{
    Span word = {0};
    Span arguments = {0};
    if (name == NULL || !find_function(name, &word, &arguments)) {
        return g_strdup(name ? name : "");
    }
    g_autofree char *function = g_strndup(word.start, (size_t)(word.end - word.start));
    if (g_str_equal(function, "kernel")) {
        word = with_namespace(name, word);
        return g_strndup(word.start, (size_t)(word.end - word.start));
    }
    g_autofree char *operation = is_launcher(function) ? find_operation(arguments) : NULL;
    if (operation != NULL) {
        return g_strdup_printf("%s<%s>", function, operation);
    }
    return g_steal_pointer(&function);
}
