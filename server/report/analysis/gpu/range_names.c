#include "report/analysis/gpu/range_names.h"

#include <string.h>

/* So many names that differ only in digits are one family, though the digits touch a letter. */
#define NUMBERED_NAMES_MIN 10

/* Where PyTorch's fields begin, or the end. */
static size_t name_length(const char *text)
{
    static const char *const fields[] = {
        ", op_id = ", ", seq = ", ", sizes = ", ", input_op_ids = ", ", stashed seq = "};
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
            if (g_str_has_prefix(comma, fields[i])) {
                return (size_t)(comma - text);
            }
        }
    }
    return strlen(text);
}

/* `all` says to replace the digits that touch a letter too. */
static char *replace_numbers(const char *text, size_t length, bool all)
{
    GString *folded = g_string_sized_new(length);
    for (size_t at = 0; at < length;) {
        bool is_hex = g_str_has_prefix(text + at, "0x") && g_ascii_isxdigit(text[at + 2]);
        size_t end = is_hex ? at + 2 + strspn(text + at + 2, "0123456789abcdefABCDEF")
                            : at + strspn(text + at, G_CSET_DIGITS);
        bool alone = !(at > 0 && g_ascii_isalpha(text[at - 1])) && !g_ascii_isalpha(text[end]);
        /* As in "blocks.3.attention", which is another module than "blocks.4.attention". */
        bool in_path = at > 1 && text[at - 1] == '.' && !g_ascii_isdigit(text[at - 2]);
        if (end > at && !in_path && (alone || all)) {
            g_string_append_c(folded, 'N');
        } else {
            end = MAX(end, at + 1);
            g_string_append_len(folded, text + at, (gssize)(end - at));
        }
        at = end;
    }
    return g_string_free(folded, FALSE);
}

char *range_name_fold(const char *text)
{
    return replace_numbers(text, name_length(text), false);
}

static bool is_operator(const char *text, size_t length)
{
    static const char *const prefixes[] = {"aten::",      "autograd::",    "c10d::",
                                           "prims::",     "torch::",       "_c10d_",
                                           "quantized::", "torchvision::", "torch.nn.functional."};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(text, prefixes[i])) {
            return true;
        }
    }
    /* Autograd's nodes, such as MulBackward0. */
    size_t node = strlen("Backward0");
    bool is_node = length > node && g_ascii_isdigit(text[length - 1]) &&
                   g_str_has_prefix(text + length - node, "Backward");
    return is_node || strstr(text + length, "seq = ") || strstr(text, "hlo_op=");
}

bool range_is_operator(const char *text)
{
    return is_operator(text, name_length(text));
}

/* The family of `key`, which it takes. One that is new is named by the first `length` of `text`. */
static uint32_t join_family(Pool *pool, GArray *all, GHashTable *ids, char *key, RangeFamily member,
                            size_t length)
{
    const uint32_t *known = g_hash_table_lookup(ids, key);
    if (!known) {
        g_hash_table_insert(ids, key, g_memdup2(&all->len, sizeof all->len));
        if (member.name[length] != '\0') {
            member.name = pool_keep(pool, g_strndup(member.name, length), g_free);
        }
        g_array_append_val(all, member);
        return all->len - 1;
    }
    RangeFamily *family = &g_array_index(all, RangeFamily, *known);
    family->is_operator |= member.is_operator;
    bool same = strncmp(family->name, member.name, length) == 0 && family->name[length] == '\0';
    if (!same && !g_str_equal(family->name, key)) {
        family->name = pool_text(pool, key);
    }
    g_free(key);
    return *known;
}

/* Joins families such as chunk0 to chunk99, and gives the new id of each old one. */
static uint32_t *join_numbered(Pool *pool, const GArray *narrow, GArray *all)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree guint **count_of = g_new0(guint *, narrow->len + 1);
    for (guint i = 0; i < narrow->len; i++) {
        const char *name = g_array_index(narrow, RangeFamily, i).name;
        if (!strpbrk(name, G_CSET_DIGITS)) {
            continue;
        }
        g_autofree char *key = replace_numbers(name, strlen(name), true);
        count_of[i] = g_hash_table_lookup(counts, key);
        if (!count_of[i]) {
            count_of[i] = g_new0(guint, 1);
            g_hash_table_insert(counts, g_steal_pointer(&key), count_of[i]);
        }
        ++*count_of[i];
    }
    uint32_t *moved = g_new0(uint32_t, narrow->len + 1);
    for (guint i = 0; i < narrow->len; i++) {
        RangeFamily member = g_array_index(narrow, RangeFamily, i);
        size_t length = strlen(member.name);
        if (count_of[i] && *count_of[i] >= NUMBERED_NAMES_MIN) {
            char *key = replace_numbers(member.name, length, true);
            moved[i] = join_family(pool, all, ids, key, member, length);
        } else {
            moved[i] = all->len;
            g_array_append_val(all, member);
        }
    }
    return moved;
}

RangeFamilies range_families(Pool *pool, const NsysIndex *index)
{
    size_t names = index_count(index, SECTION_NAMES);
    RangeFamilies families = {pool_keep(pool, g_new(uint32_t, names), g_free),
                              pool_list(pool, sizeof(RangeFamily))};
    g_autoptr(GArray) narrow = g_array_new(FALSE, FALSE, sizeof(RangeFamily));
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t name = 0; name < names; name++) {
        families.of_name[name] = NO_ID;
        if (name_kind(index, name) == KIND_NVTX) {
            const char *text = index_text(index, index_name(index, name)->text);
            size_t length = name_length(text);
            families.of_name[name] =
                join_family(pool, narrow, ids, replace_numbers(text, length, false),
                            (RangeFamily){text, is_operator(text, length)}, length);
        }
    }
    g_hash_table_remove_all(ids);
    g_autofree uint32_t *moved = join_numbered(pool, narrow, families.all);
    for (uint32_t name = 0; name < names; name++) {
        uint32_t *family = &families.of_name[name];
        *family = *family == NO_ID ? NO_ID : moved[*family];
    }
    return families;
}

bool families_have_operators(const RangeFamilies *families)
{
    for (guint i = 0; i < families->all->len; i++) {
        if (family_at(families, i)->is_operator) {
            return true;
        }
    }
    return false;
}
