#include "report/import/nsys/cell_files.h"

#include <string.h>

#include "base/json.h"

#define IPYKERNEL_HASH_SEED 0xC70F6907U

typedef struct {
    const char *source;
    const json_t *execution_count;
    bool earlier;
    GStrv lines; /* Made at the first use, like the rest. */
    TextId title;
    uint32_t position; /* Among the draft's sources. */
    uint32_t skipped_lines;
} CellFile;

struct CellFiles {
    Draft *draft;
    GHashTable *by_hash;
    GPtrArray *used;
    unsigned int unnumbered[2]; /* How many titles were made for cells, and for earlier ones. */
};

/* Austin Appleby's 32-bit MurmurHash2, by which ipykernel names a cell's file. No other hash
 * would match those names, and none of the libraries that distributions package has this one. */
static uint32_t murmur2(const char *text, uint32_t seed)
{
    const uint32_t factor = 0x5BD1E995;
    size_t left = strlen(text);
    uint32_t hash = seed ^ (uint32_t)left;
    for (; left >= sizeof(uint32_t); left -= sizeof(uint32_t), text += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, text, sizeof word);
        word = GUINT32_FROM_LE(word) * factor;
        hash = (hash * factor) ^ ((word ^ (word >> 24)) * factor);
    }
    if (left > 0) {
        uint32_t tail = 0;
        memcpy(&tail, text, left);
        hash = (hash ^ GUINT32_FROM_LE(tail)) * factor;
    }
    hash = (hash ^ (hash >> 13)) * factor;
    return hash ^ (hash >> 15);
}

static void cell_file_destroy(void *data)
{
    CellFile *file = data;
    g_strfreev(file->lines);
    g_free(file);
}

/* A later cell with the same source replaces an earlier one. */
static void add_cell(CellFiles *files, CellFile file)
{
    if (file.source) {
        uint32_t hash = murmur2(file.source, IPYKERNEL_HASH_SEED);
        g_hash_table_insert(files->by_hash, g_strdup_printf("%u.py", hash),
                            g_memdup2(&file, sizeof file));
    }
}

CellFiles *cell_files_create(Draft *draft)
{
    const json_t *cells = draft->source->cells;
    const json_t *sources = draft->source->sources;
    CellFiles *files = g_new0(CellFiles, 1);
    files->draft = draft;
    files->by_hash = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cell_file_destroy);
    files->used = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const char *source = json_string_value(json_array_get(sources, i));
        add_cell(files, (CellFile){.source = source, .earlier = true});
    }
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        const json_t *count = json_object_get(cell, "execution_count");
        add_cell(files, (CellFile){.source = json_get_text(cell, "source"),
                                   .execution_count = json_is_integer(count) ? count : NULL});
    }
    return files;
}

void cell_files_destroy(CellFiles *files)
{
    g_hash_table_unref(files->by_hash);
    g_ptr_array_unref(files->used);
    g_free(files);
}

bool cell_files_is_cell(const char *path)
{
    return g_regex_match_simple("(^|/)ipykernel_\\d+/\\d+\\.py$|^<ipython-input-", path,
                                G_REGEX_RAW, 0);
}

static char *make_title(CellFiles *files, const CellFile *file)
{
    if (file->execution_count) {
        return g_strdup_printf("Cell [%" JSON_INTEGER_FORMAT "]",
                               json_integer_value(file->execution_count));
    }
    const char *title = file->earlier ? "Earlier cell" : "Cell";
    unsigned int nth = ++files->unnumbered[file->earlier];
    return nth == 1 ? g_strdup(title) : g_strdup_printf("%s %u", title, nth);
}

static void start_using(CellFiles *files, CellFile *file)
{
    g_autofree char *title = make_title(files, file);
    file->title = draft_text(files->draft, title);
    file->lines = g_strsplit(file->source, "\n", -1);
    /* IPython drops a cell's leading blank lines before it compiles it. */
    for (char **line = file->lines; *line && (*line)[strspn(*line, " \t\r\f\v")] == '\0'; line++) {
        file->skipped_lines++;
    }
    Source source = {
        .execution_count = file->execution_count ? json_integer_value(file->execution_count) : -1,
        .title = file->title,
        .text = draft_source_text(files->draft, file->source),
        .earlier = file->earlier,
    };
    file->position = files->used->len;
    g_array_append_val(files->draft->sections[SECTION_SOURCES], source);
    g_ptr_array_add(files->used, file);
}

void cell_files_locate(CellFiles *files, Frame *frame)
{
    const char *slash = strrchr(draft_text_at(files->draft, frame->path), '/');
    CellFile *file = slash ? g_hash_table_lookup(files->by_hash, slash + 1) : NULL;
    if (!file) {
        return;
    }
    if (!file->lines) {
        start_using(files, file);
    }
    frame->file = file->title;
    frame->line += file->skipped_lines;
    frame->source = file->position;
}

const char *cell_files_line(const CellFiles *files, const Frame *frame)
{
    const CellFile *file = frame->source == NO_ID ? NULL : files->used->pdata[frame->source];
    bool exists = file && frame->line >= 1 && frame->line <= g_strv_length(file->lines);
    return exists ? file->lines[frame->line - 1] : NULL;
}
