#include "report/short_names.h"

#include <stdbool.h>

#include "report/names.h"

/* Names that still read alike with so many more words get numbers. */
#define ADDED_WORDS_MAX 4

typedef struct {
    char *full;
    GString *label;
} Kernel;

static void kernel_destroy(void *data)
{
    Kernel *kernel = data;
    g_free(kernel->full);
    g_string_free(kernel->label, true);
    g_free(kernel);
}

static int compare_kernels(const void *left, const void *right)
{
    const Kernel *a = *(Kernel *const *)left;
    const Kernel *b = *(Kernel *const *)right;
    int order = strcmp(a->label->str, b->label->str);
    return order != 0 ? order : strcmp(a->full, b->full);
}

static void add_word(GString *label, const char *word)
{
    bool has_words = g_str_has_suffix(label->str, ">");
    g_string_truncate(label, label->len - has_words);
    g_string_append_printf(label, "%s%s>", has_words ? ", " : "<", word);
}

static const char *word_at(const GPtrArray *words, guint position)
{
    return position < words->len ? words->pdata[position] : NULL;
}

/* Gives each the first word, up to `rank`, in which any of them differ. False if there is none. */
static bool add_difference(Kernel *const *alike, size_t count, WordRank rank)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    guint first = G_MAXUINT;
    for (size_t i = 0; i < count; i++) {
        GPtrArray *words = name_words(alike[i]->full, rank);
        g_ptr_array_add(lists, words);
        const GPtrArray *model = lists->pdata[0];
        for (guint at = 0; at < first && at < MAX(words->len, model->len); at++) {
            if (g_strcmp0(word_at(words, at), word_at(model, at)) != 0) {
                first = at;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        const char *word = word_at(lists->pdata[i], first);
        if (word) {
            add_word(alike[i]->label, word);
        }
    }
    return first != G_MAXUINT;
}

static void tell_apart(Kernel *const *alike, size_t count, bool by_number)
{
    for (size_t i = 0; by_number && i < count; i++) {
        g_string_append_printf(alike[i]->label, " #%zu", i + 1);
    }
    for (WordRank rank = WORD_OPERATION; !by_number && rank <= WORD_OTHER; rank++) {
        if (add_difference(alike, count, rank)) {
            break;
        }
    }
}

static void refine(GPtrArray *all, bool by_number)
{
    g_ptr_array_sort(all, compare_kernels);
    Kernel *const *kernels = (Kernel *const *)all->pdata;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        while (end < all->len && g_string_equal(kernels[end]->label, kernels[first]->label)) {
            end++;
        }
        if (end - first > 1) {
            tell_apart(kernels + first, end - first, by_number);
        }
    }
}

static GStrv label_all(const char *const *names, size_t count, char *(*read)(const char *))
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(kernel_destroy);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        if (!g_hash_table_contains(by_name, names[i])) {
            Kernel *kernel = g_new(Kernel, 1);
            kernel->full = read(names[i]);
            g_autofree char *label = name_shorten(kernel->full);
            kernel->label = g_string_new(label);
            g_ptr_array_add(kernels, kernel);
            g_hash_table_insert(by_name, (char *)names[i], kernel);
        }
    }
    for (int round = 0; round <= ADDED_WORDS_MAX; round++) {
        refine(kernels, round == ADDED_WORDS_MAX);
    }
    GStrv labels = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        labels[i] = g_strdup(((Kernel *)g_hash_table_lookup(by_name, names[i]))->label->str);
    }
    return labels;
}

GStrv short_names(const char *const *names, size_t count)
{
    return label_all(names, count, name_demangle);
}

GStrv short_names_as_written(const char *const *names, size_t count)
{
    return label_all(names, count, g_strdup);
}
