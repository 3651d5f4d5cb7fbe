#include "report/present/share/censor.h"

#include "report/analysis/gpu/range_names.h"
#include "report/analysis/python/own_lines.h"
#include "report/analysis/tables/table_rows.h"
#include "report/index/environment.h"

#define HIDDEN_VALUE "[hidden]"
#define HIDDEN_CODE "[code]"
#define PROGRAM "The program"
#define HIDDEN_MESSAGE "[a message that stays in the report]"
/* A shorter phrase counts only as a whole text. */
#define PHRASE_BYTES_MIN 8
/* The start of a phrase is a quotation if it is this long, or the first if a text is cut there. */
#define CUT_QUOTATION_BYTES_MIN 24
#define QUOTATION_BYTES_MIN 48

/* Code that gives a variable a value, which a report records only if it was set at the launch. */
#define SETS_VARIABLE                                                                              \
    "(%(?:set_)?env\\s+\\w+[=\\s]|!\\s*export\\s+\\w+=|--env-var[=\\s]|"                           \
    "\\benviron\\[[^\\]]*\\]\\s*\\+?=(?!=)\\s*|\\benviron\\.update\\(|"                            \
    "\\b(?:environ\\.setdefault|putenv)\\([^,]*,\\s*).+"

#define WELL_KNOWN_OWNER                                                                           \
    "^(i?python[0-9.]{0,5}|torchrun|mpirun|mpiexec|srun|bash|sh|main|MainThread|"                  \
    "pt_(main_thread|autograd_\\d{1,2}|data_worker|data_pin|elastic|nccl_watchdg|nccl_heartbt|"    \
    "gloo_runloop|tcpstore_uv)|cuda-EvtHandlr|cuda0[0-9a-f]{10}|CUPTI worker th(read)?|"           \
    "NCCL (Progress|Service) ?\\d{0,2}|jemalloc_bg_thd|ZMQbg/(Reaper|IO/\\d)|\\[NSys( "            \
    "Comms)?\\])\\z"

typedef struct {
    const char *text;
    const char *replacement;
} Phrase;

struct Censor {
    Pool *pool;
    bool with_source;
    GArray *digests;    /* Of EnvironmentDigest. */
    GArray *phrases;    /* In the order of their texts. */
    GHashTable *wholes; /* The replacement for each text that is one phrase and no more. */
    GRegex *sets_variable;
};

/* Both texts must last as long as the censor. The first replacement for a text holds. */
static void forbid(Censor *censor, const char *text, const char *replacement)
{
    if (*text == '\0' || g_hash_table_contains(censor->wholes, text)) {
        return;
    }
    g_hash_table_insert(censor->wholes, (char *)text, (char *)replacement);
    if (strlen(text) >= PHRASE_BYTES_MIN) {
        g_array_append_vals(censor->phrases, &(Phrase){text, replacement}, 1);
    }
}

/* A line of one word is also the name of a function or a range, and no secret. */
static void forbid_lines(Censor *censor, const char *source)
{
    GStrv lines = g_strsplit(source != NULL ? source : "", "\n", -1);
    pool_keep(censor->pool, (void *)lines, (GDestroyNotify)g_strfreev);
    for (char **line = lines; *line != NULL; line++) {
        if (strpbrk(g_strstrip(*line), " =([.") != NULL) {
            forbid(censor, *line, HIDDEN_CODE);
        }
    }
}

/* Each way in which the analysis names a sampled line becomes the way for a line with no text. */
static void forbid_sampled_line(Censor *censor, const Subject *subject, uint32_t label,
                                const char *name)
{
    Pool *pool = censor->pool;
    OwnLine line = own_line(pool, subject, label);
    if (line.source == NULL) {
        return;
    }
    const char *row_name = line_row_name(pool, &(LineRow){.source = line.source});
    const char *words = own_line_words(pool, &line);
    line.source = NULL;
    const char *place = own_line_words(pool, &line);
    if (strchr(words, '`') != NULL) {
        forbid(censor, words, place);
    }
    forbid(censor, name, place);
    if (!g_hash_table_contains(censor->wholes, row_name)) {
        g_hash_table_insert(censor->wholes, (char *)row_name, (char *)place);
        if (strlen(row_name) >= PHRASE_BYTES_MIN) {
            g_array_append_vals(censor->phrases, &(Phrase){row_name, HIDDEN_CODE}, 1);
        }
    }
}

static void forbid_indexed_code(Censor *censor, const Subject *subject)
{
    const NsysIndex *index = subject->nsys;
    for (uint32_t label = 0; label < index_count(index, SECTION_LABELS); label++) {
        uint32_t name = label_name(index, label);
        if (name_kind(index, name) == KIND_PYTHON) {
            forbid_sampled_line(censor, subject, label,
                                index_text(index, index_name(index, name)->text));
        }
    }
    Run cells = index_cells(index);
    for (uint32_t cell = cells.first; cell < run_end(cells); cell++) {
        const Detail *detail = event_detail(index, cell);
        int64_t count = detail->cell.execution_count;
        forbid(censor, index_text(index, index_name(index, event_name(index, cell))->text),
               count < 0 ? "Cell"
                         : pool_printf(censor->pool, "Cell [%" G_GINT64_FORMAT "]", count));
        forbid_lines(censor, index_text(index, detail->cell.source));
    }
    for (size_t i = 0; i < index_count(index, SECTION_SOURCES); i++) {
        forbid_lines(censor, index_text(index, index_source(index, i)->text));
    }
}

static void forbid_manifest_code(Censor *censor, const Manifest *manifest)
{
    const json_t *lists[] = {manifest->cells, manifest->sources};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (size_t j = 0; j < json_array_size(lists[i]); j++) {
            forbid_lines(censor, json_get_text(json_array_get(lists[i], j), "source"));
        }
    }
    json_t *files = (json_t *)manifest->files;
    for (void *file = json_object_iter(files); file; file = json_object_iter_next(files, file)) {
        forbid_lines(censor, json_string_value(json_object_iter_value(file)));
    }
}

/* A run of a program is a cell whose source, and so whose name, is its command line. */
static void forbid_command_lines(Censor *censor, const Subject *subject)
{
    const json_t *cells = subject->manifest != NULL ? subject->manifest->cells : NULL;
    bool is_program = false;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const char *source = json_get_text(json_array_get(cells, i), "source");
        if (json_get_bool(json_array_get(cells, i), "program") && source != NULL) {
            forbid(censor, source, PROGRAM);
            is_program = true;
        }
    }
    const NsysIndex *index = subject->nsys;
    Run runs = is_program && index != NULL ? index_cells(index) : (Run){0, 0};
    for (uint32_t run = runs.first; run < run_end(runs); run++) {
        forbid(censor, index_text(index, index_name(index, event_name(index, run))->text), PROGRAM);
    }
}

static void add_subject(Censor *censor, const Subject *subject)
{
    const NsysIndex *index = subject->nsys;
    forbid_command_lines(censor, subject);
    if (index != NULL) {
        const Section *digests = &index->sections[SECTION_ENVIRONMENT];
        g_array_append_vals(censor->digests, digests->items, (guint)digests->count);
        environment_sort(censor->digests);
        /* nsys quotes command lines and variables in them, and a finding may quote one. */
        for (size_t i = 0; i < index_count(index, SECTION_DIAGNOSTICS); i++) {
            forbid(censor, index_text(index, index_diagnostic(index, i)->text), HIDDEN_MESSAGE);
        }
    }
    if (!censor->with_source && index != NULL) {
        forbid_indexed_code(censor, subject);
    }
    if (!censor->with_source && subject->manifest != NULL) {
        forbid_manifest_code(censor, subject->manifest);
    }
}

static int compare_phrases(const void *left, const void *right)
{
    return strcmp(((const Phrase *)left)->text, ((const Phrase *)right)->text);
}

/* A range's name also appears with N for its numbers, in which what it quotes would not be known.
 * Appends a Phrase for each such form of the names that the censor changes. */
static void list_folded_names(const Censor *censor, const NsysIndex *index, GArray *folded)
{
    Pool *pool = censor->pool;
    RangeFamilies families = {0};
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        const char *text = index_text(index, index_name(index, name)->text);
        bool folds = name_kind(index, name) == KIND_NVTX && strpbrk(text, G_CSET_DIGITS) != NULL;
        g_autofree char *allowed = folds ? censor_text(censor, text) : NULL;
        if (!folds || g_str_equal(allowed, text)) {
            continue;
        }
        families = families.all != NULL ? families : range_families(pool, index);
        const char *family = family_at(&families, families.of_name[name])->name;
        const char *replacement = pool_keep(pool, range_name_fold(allowed), g_free);
        const char *forms[] = {family, pool_keep(pool, range_name_fold(family), g_free),
                               pool_keep(pool, range_name_fold(text), g_free)};
        for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
            if (!g_str_equal(forms[i], text)) {
                g_array_append_vals(folded, &(Phrase){forms[i], replacement}, 1);
            }
        }
    }
}

const Censor *censor_create(Pool *pool, const Subject *const *subjects, size_t count,
                            bool with_source)
{
    Censor *censor = pool_new(pool, Censor);
    *censor = (Censor){
        .pool = pool,
        .with_source = with_source,
        .digests = pool_list(pool, sizeof(EnvironmentDigest)),
        .phrases = pool_list(pool, sizeof(Phrase)),
        .wholes = pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal),
                            (GDestroyNotify)g_hash_table_unref),
        .sets_variable = pool_keep(pool, g_regex_new(SETS_VARIABLE, G_REGEX_RAW, 0, NULL),
                                   (GDestroyNotify)g_regex_unref),
    };
    for (size_t i = 0; i < count; i++) {
        add_subject(censor, subjects[i]);
    }
    g_array_sort(censor->phrases, compare_phrases);
    g_autoptr(GArray) folded = g_array_new(false, false, sizeof(Phrase));
    for (size_t i = 0; i < count; i++) {
        if (subjects[i]->nsys != NULL) {
            list_folded_names(censor, subjects[i]->nsys, folded);
        }
    }
    for (guint i = 0; i < folded->len; i++) {
        const Phrase *phrase = &g_array_index(folded, Phrase, i);
        forbid(censor, phrase->text, phrase->replacement);
    }
    g_array_sort(censor->phrases, compare_phrases);
    return censor;
}

bool censor_allows_source(const Censor *censor)
{
    return censor->with_source;
}

static size_t common_length(const char *phrase, const char *text, size_t length)
{
    size_t common = 0;
    while (common < length && phrase[common] == text[common]) {
        common++;
    }
    return common;
}

/* How many phrases come before the first `length` bytes of `text`, or equal them. */
static size_t phrases_up_to(const GArray *phrases, const char *text, size_t length)
{
    size_t first = 0;
    for (size_t end = phrases->len; first < end;) {
        size_t middle = first + ((end - first) / 2);
        const char *phrase = g_array_index(phrases, Phrase, middle).text;
        int order = strncmp(phrase, text, length);
        if (order < 0 || (order == 0 && phrase[length] == '\0')) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

/* The longest phrase with which `text` begins, or else the start of one. Zero if there is none. */
static size_t match_phrase(const GArray *phrases, const char *text, size_t length,
                           const char **replacement)
{
    size_t after = phrases_up_to(phrases, text, length);
    size_t quoted = 0;
    for (size_t i = after - (after > 0); i < MIN(after + 1, phrases->len); i++) {
        size_t common = common_length(g_array_index(phrases, Phrase, i).text, text, length);
        bool is_cut = common == length || g_str_has_prefix(text + common, "…") ||
                      g_str_has_prefix(text + common, "...");
        if (common > quoted && common >= (is_cut ? CUT_QUOTATION_BYTES_MIN : QUOTATION_BYTES_MIN)) {
            quoted = common;
            *replacement = g_array_index(phrases, Phrase, i).replacement;
        }
    }
    while (after > 0 && length >= MAX(quoted, PHRASE_BYTES_MIN)) {
        const Phrase *phrase = &g_array_index(phrases, Phrase, after - 1);
        length = common_length(phrase->text, text, length);
        if (phrase->text[length] == '\0' && length >= quoted) {
            *replacement = phrase->replacement;
            return length;
        }
        after = phrases_up_to(phrases, text, length);
    }
    return quoted;
}

static char *replace_phrases(const Censor *censor, const char *text)
{
    const char *whole = g_hash_table_lookup(censor->wholes, text);
    if (whole != NULL || censor->phrases->len == 0) {
        return g_strdup(whole != NULL ? whole : text);
    }
    GString *out = g_string_new(NULL);
    for (const char *end = text + strlen(text); text < end;) {
        const char *replacement = NULL;
        size_t length = match_phrase(censor->phrases, text, (size_t)(end - text), &replacement);
        g_string_append_len(out, length > 0 ? replacement : text, length > 0 ? -1 : 1);
        text += MAX(length, 1);
    }
    return g_string_free(out, false);
}

/* A value's pieces overlap or adjoin. What is left of one that was cut goes with the rest of its
 * word. */
static char *hide_values(const Censor *censor, const char *text)
{
    GString *out = g_string_new(NULL);
    size_t length = strlen(text);
    size_t hidden_until = 0;
    bool is_hiding = false;
    for (size_t i = 0; i < length; i++) {
        hidden_until =
            MAX(hidden_until, i + environment_match(censor->digests, text + i, length - i));
        bool hides = i < hidden_until ||
                     (is_hiding && (g_ascii_isalnum(text[i]) || strchr("_-+", text[i]) != NULL));
        if (!hides) {
            g_string_append_c(out, text[i]);
        } else if (!is_hiding) {
            g_string_append(out, HIDDEN_VALUE);
        }
        is_hiding = hides;
    }
    return g_string_free(out, false);
}

char *censor_text(const Censor *censor, const char *text)
{
    g_autofree char *unquoted = replace_phrases(censor, text != NULL ? text : "");
    g_autofree char *hidden = hide_values(censor, unquoted);
    g_autofree char *unset =
        g_regex_replace(censor->sets_variable, hidden, -1, 0, "\\1" HIDDEN_VALUE, 0, NULL);
    return g_utf8_make_valid(unset != NULL ? unset : HIDDEN_VALUE, -1);
}

const char *censor_owner(const char *name, const char *otherwise)
{
    bool is_known = name != NULL && g_regex_match_simple(WELL_KNOWN_OWNER, name, G_REGEX_RAW, 0);
    return is_known ? name : otherwise;
}

char *censor_group(const Censor *censor, const NsysIndex *index, uint32_t group)
{
    GroupKind kind = index_group(index, group)->kind;
    const char *label = index_text(index, index_group(index, group)->label);
    if (kind != GROUP_THREAD && kind != GROUP_PROCESS) {
        return censor_text(censor, label);
    }
    const char *id = g_strrstr(label, " (");
    g_autofree char *name = g_strndup(label, id != NULL ? (size_t)(id - label) : 0);
    g_autofree char *allowed =
        g_strconcat(censor_owner(name, kind == GROUP_THREAD ? "Thread" : "Process"), id, NULL);
    return censor_text(censor, allowed);
}

const char *censor_path(const char *path)
{
    const char *slash = path != NULL ? strrchr(path, '/') : NULL;
    return slash != NULL ? slash + 1 : path;
}
