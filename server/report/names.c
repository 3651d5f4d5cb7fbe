#include "report/names.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>

/* From the C++ runtime, which has no header for C. */
char *cxa_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/* An unnamed namespace as each tool writes it (ncu may drop its first bracket), and ABI tags. */
#define CLUTTER "((?<!\\w)<)?\\bunnamed>::|\\(anonymous namespace\\)::|\\[abi:[^][]*\\]"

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
        } else if (*next == '<') {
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
                                            "static_kernel",
                                            "for_each_kernel",
                                            "transform_kernel",
                                            "launch_global",
                                            NULL};
    return g_strv_contains(launchers, word) || g_str_has_prefix(word, "cuda_parallel_launch") ||
           g_str_has_prefix(word, "forall") || g_str_has_suffix(word, "elementwise_kernel");
}

static bool is_type(const char *word)
{
    static const char *const types[] = {"bool",     "char",    "short",    "int",           "long",
                                        "float",    "double",  "unsigned", "signed",        "Half",
                                        "BFloat16", "complex", "__half",   "__nv_bfloat16", "true",
                                        "false",    NULL};
    return g_strv_contains(types, word);
}

/* Whether a word among template arguments is a framework's wrapping rather than an operation. */
static bool is_plumbing(const char *word)
{
    static const char *const words[] = {"void",
                                        "const",
                                        "lambda",
                                        "operator",
                                        "instance",
                                        "array",
                                        "Array",
                                        "tuple",
                                        "pair",
                                        "pointer",
                                        "cons",
                                        "null_type",
                                        "use_default",
                                        "tag",
                                        "BinaryFunctor",
                                        "AUnaryFunctor",
                                        "BUnaryFunctor",
                                        "ReduceOp",
                                        "func_wrapper_t",
                                        "Cuda",
                                        "CombinedFunctorReducer",
                                        "device_ptr",
                                        "for_each_f",
                                        "wrapped_function",
                                        "unary_transform_f",
                                        "binary_transform_f",
                                        "no_stencil_tag",
                                        "always_true_predicate",
                                        NULL};
    static const char *const prefixes[] = {
        "gpu_kernel",  "gpu_index_kernel", "TensorIterator", "TensorListMeta", "__",
        "ParallelFor", "ParallelReduce",   "ParallelScan",   "policy",         "op_wrapper"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(word, prefixes[i])) {
            return true;
        }
    }
    bool is_parameter = word[0] == 'T' && g_ascii_isdigit(word[1]);
    return is_parameter || g_strv_contains(words, word) || g_str_has_suffix(word, "iterator") ||
           g_str_has_suffix(word, "Policy");
}

static WordRank rank_word(const char *word, const char *after)
{
    /* A lambda is named for the function around it. */
    bool is_namespace = g_str_has_prefix(after, "::") && after[2] != '[' && after[2] != '{';
    if (g_ascii_isdigit(*word)) {
        return WORD_NUMBER;
    }
    if (is_type(word)) {
        /* nsys writes a number with its type, as "(unsigned int)4", and ncu does not. */
        const char *end = after + strspn(after, " " G_CSET_a_2_z);
        return *end == ')' && (g_ascii_isdigit(end[1]) || end[1] == '-') ? WORD_OTHER : WORD_TYPE;
    }
    return is_namespace || is_plumbing(word) ? WORD_OTHER : WORD_OPERATION;
}

/* Adds the words of `text`, up to `rank`. */
static void add_words(GPtrArray *words, Span text, WordRank rank)
{
    const char *next = text.start;
    bool numbers_lambda = false;
    while (next != text.end) {
        const char *start = next;
        while (next != text.end && is_word_char(*next)) {
            next++;
        }
        if (next == start) {
            numbers_lambda |= *next++ == '#';
            continue;
        }
        g_autofree char *word = g_strndup(start, (size_t)(next - start));
        if (rank_word(word, next) <= rank) {
            g_ptr_array_add(words, g_strconcat(numbers_lambda ? "#" : "", word, NULL));
        }
        numbers_lambda = g_str_equal(word, "instance");
    }
}

static char *remove_clutter(const char *name)
{
    static GRegex *clutter;
    if (g_once_init_enter(&clutter)) {
        g_once_init_leave(&clutter, g_regex_new(CLUTTER, G_REGEX_RAW, 0, NULL));
    }
    char *plain = g_regex_replace_literal(clutter, name, -1, 0, "", 0, NULL);
    return plain ? plain : g_strdup(name);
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
    g_autofree char *plain = remove_clutter(name ? name : "");
    if (!find_function(plain, &word, &arguments)) {
        return g_steal_pointer(&plain);
    }
    g_autofree char *function = g_strndup(word.start, (size_t)(word.end - word.start));
    if (g_str_equal(function, "kernel")) {
        word = with_namespace(plain, word);
        return g_strndup(word.start, (size_t)(word.end - word.start));
    }
    g_autoptr(GPtrArray) operations = g_ptr_array_new_with_free_func(g_free);
    if (is_launcher(function)) {
        add_words(operations, arguments, WORD_OPERATION);
    }
    return operations->len > 0 ? g_strdup_printf("%s<%s>", function, (char *)operations->pdata[0])
                               : g_steal_pointer(&function);
}

char *name_function(const char *name)
{
    Span word = {0};
    Span arguments = {0};
    g_autofree char *plain = remove_clutter(name);
    return find_function(plain, &word, &arguments)
               ? g_strndup(word.start, (size_t)(word.end - word.start))
               : g_steal_pointer(&plain);
}

GPtrArray *name_words(const char *name, WordRank rank)
{
    Span word = {0};
    Span arguments = {0};
    g_autofree char *plain = remove_clutter(name);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    if (find_function(plain, &word, &arguments)) {
        add_words(words, (Span){rank == WORD_OTHER ? plain : word.end, plain + strlen(plain)},
                  rank);
    }
    return words;
}

char *name_demangle(const char *name)
{
    /* Without the prefix, "f" would be taken for the type float. */
    char *demangled =
        g_str_has_prefix(name, "_Z") ? cxa_demangle(name, NULL, NULL, &(int){0}) : NULL;
    char *copy = g_strdup(demangled ? demangled : name);
    free(demangled);
    return copy;
}
