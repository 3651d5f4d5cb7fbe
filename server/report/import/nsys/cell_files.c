#include "report/import/nsys/cell_files.h"

#include <string.h>

#include "base/json.h"
#include "report/loop_end.h"

#define IPYKERNEL_HASH_SEED 0xC70F6907U
/* No cell has more cell magics, one above the other. */
#define MAGICS_MAX 8

typedef struct {
    const char *source;
    const json_t *execution_count;
    bool earlier;
    bool has_other_magic; /* Not ours. Its body is numbered from its own start. */
    CellText text;        /* Made at the first use, like the rest. */
    TextId title;
    uint32_t position; /* Among the draft's sources, or NO_ID. */
} CellFile;

/* What IPython compiles as one file: a cell, or the part of it below a magic such as %%capture. */
typedef struct {
    CellFile *file;
    uint32_t above;
} Unit;

/* The magics that compile their body themselves. */
static const struct {
    const char *name;
    const char *path;
    const char *function; /* Of the body's top level. */
} body_magics[] = {
    {"time", "<timed exec>", "<module>"},
    {"time", "<timed eval>", "<module>"},
    {"timeit", "<magic-timeit>", "inner"},
    {"prun", "<string>", "<module>"},
};

struct CellFiles {
    Draft *draft;
    GPtrArray *all;
    GHashTable *by_hash; /* Of Unit. */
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
    cell_text_finish(&file->text);
    g_free(file);
}

static char *file_name(const char *source)
{
    return g_strdup_printf("%u.py", murmur2(source, IPYKERNEL_HASH_SEED));
}

static void add_unit(CellFiles *files, const char *source, Unit unit)
{
    g_hash_table_insert(files->by_hash, file_name(source), g_memdup2(&unit, sizeof unit));
}

/* A later cell with the same source replaces an earlier one. */
static void add_cell(CellFiles *files, CellFile cell)
{
    if (!cell.source) {
        return;
    }
    cell.position = NO_ID;
    cell.has_other_magic = g_regex_match_simple("^\\s*%%(?!(nsys|ncu|cellsight)\\b)", cell.source,
                                                G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    CellFile *file = g_memdup2(&cell, sizeof cell);
    g_ptr_array_add(files->all, file);
    add_unit(files, cell.source, (Unit){file, 0});
    const char *line = cell.source;
    uint32_t magics = 0;
    for (uint32_t above = 1; strchr(line, '\n') && magics < MAGICS_MAX; above++) {
        const char *word = line + strspn(line, " \t\r");
        line = strchr(line, '\n') + 1;
        if (g_str_has_prefix(word, "%%")) {
            g_autofree char *body =
                g_strconcat(line, g_str_has_suffix(line, "\n") ? "" : "\n", NULL);
            add_unit(files, body, (Unit){file, above});
            magics++;
        } else if (*word != '\n') {
            break;
        }
    }
}

CellFiles *cell_files_create(Draft *draft)
{
    const json_t *cells = draft->source->cells;
    const json_t *sources = draft->source->sources;
    CellFiles *files = g_new0(CellFiles, 1);
    files->draft = draft;
    files->all = g_ptr_array_new_with_free_func(cell_file_destroy);
    files->by_hash = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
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
    g_ptr_array_unref(files->all);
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

static const CellText *text_of(CellFile *file)
{
    if (!file->text.lines) {
        cell_text_init(&file->text, file->source);
    }
    return &file->text;
}

static void place(CellFiles *files, Frame *frame, CellFile *file, uint32_t line)
{
    if (file->position == NO_ID) {
        start_using(files, file);
    }
    frame->file = file->title;
    frame->line = line;
    frame->source = file->position;
}

/* The editor's number for a frame's line, in the part of a cell below the line `above`. */
static uint32_t number_frame(const CellFiles *files, CellFile *file, uint32_t above,
                             const Frame *frame)
{
    const CellText *text = text_of(file);
    return frame->line > 0
               ? cell_text_number(text, above, frame->line)
               : loop_end_line(file->source, draft_text_at(files->draft, frame->function));
}

void cell_files_locate(CellFiles *files, Frame *frame)
{
    const char *slash = strrchr(draft_text_at(files->draft, frame->path), '/');
    const Unit *unit = slash ? g_hash_table_lookup(files->by_hash, slash + 1) : NULL;
    if (unit) {
        place(files, frame, unit->file, number_frame(files, unit->file, unit->above, frame));
    }
}

/* The line of a frame in the body of a cell's `magic`; zero if the cell has no such line. */
static uint32_t line_in_body(const CellFiles *files, CellFile *file, const char *magic,
                             const Frame *frame)
{
    const CellText *text = text_of(file);
    for (uint32_t above = 1; above <= text->count; above++) {
        if (cell_text_is_magic(text, above, magic)) {
            uint32_t line = number_frame(files, file, above, frame);
            return line <= text->count ? line : 0;
        }
    }
    return 0;
}

/* All bodies have one file name, so a function is known only by its own: it is in the last cell
 * that defines it under that magic. */
static CellFile *find_definition(const CellFiles *files, const char *magic, const char *function)
{
    g_autofree char *call = g_strconcat("%%", magic, NULL);
    g_autofree char *definition = g_strconcat("def ", function, "(", NULL);
    for (guint i = files->all->len; i > 0; i--) {
        CellFile *file = files->all->pdata[i - 1];
        const char *body = strstr(file->source, call);
        if (body && strstr(body, definition)) {
            return file;
        }
    }
    return NULL;
}

/* The line of a pickled frame, if the cell has its function there; else zero. A comprehension or a
 * lambda has no name, and must lie in the same function as the line `caller`. */
static uint32_t line_if_pickled(const CellFiles *files, CellFile *file, const Frame *frame,
                                uint32_t caller)
{
    const char *function = draft_text_at(files->draft, frame->function);
    g_autofree char *definition = g_strconcat("def ", function, "(", NULL);
    if (file->has_other_magic || (caller == 0 && !strstr(file->source, definition))) {
        return 0;
    }
    const CellText *text = text_of(file);
    uint32_t line = number_frame(files, file, 0, frame);
    uint32_t def = cell_text_find_def(text, line);
    bool fits = def > 0 && (caller > 0 ? def == cell_text_find_def(text, caller)
                                       : strstr(text->lines[def].text, definition) != NULL);
    return fits ? line : 0;
}

static bool place_in_cell(CellFiles *files, Frame *frame, CellFile *file, uint32_t line)
{
    if (line > 0) {
        place(files, frame, file, line);
        frame->owner = OWNER_CELL;
    }
    return line > 0;
}

/* A pickled function keeps its name and line numbers. It is in the last cell that they fit. */
static bool locate_pickled(CellFiles *files, Frame *frame, CellFile *running, const Frame *outer)
{
    if (draft_text_at(files->draft, frame->function)[0] == '<') {
        return running && outer->path == frame->path &&
               place_in_cell(files, frame, running,
                             line_if_pickled(files, running, frame, outer->line));
    }
    for (guint i = files->all->len; i > 0; i--) {
        CellFile *file = files->all->pdata[i - 1];
        if (place_in_cell(files, frame, file, line_if_pickled(files, file, frame, 0))) {
            return true;
        }
    }
    return false;
}

bool cell_files_locate_body(CellFiles *files, Frame *frame, const Frame *outer)
{
    const char *path = draft_text_at(files->draft, frame->path);
    const char *function = draft_text_at(files->draft, frame->function);
    CellFile *running = outer && outer->source != NO_ID ? files->used->pdata[outer->source] : NULL;
    if (g_str_equal(path, PICKLED_PATH)) {
        return locate_pickled(files, frame, running, outer);
    }
    for (size_t i = 0; path[0] == '<' && i < G_N_ELEMENTS(body_magics); i++) {
        if (!g_str_equal(path, body_magics[i].path)) {
            continue;
        }
        const char *magic = body_magics[i].name;
        CellFile *file = NULL;
        if (g_str_equal(function, body_magics[i].function)) {
            file =
                running && cell_text_is_magic(&running->text, outer->line, magic) ? running : NULL;
        } else if (function[0] == '<') {
            file = running && outer->path == frame->path ? running : NULL;
        } else {
            file = find_definition(files, magic, function);
        }
        return file && place_in_cell(files, frame, file, line_in_body(files, file, magic, frame));
    }
    return false;
}

const char *cell_files_line(const CellFiles *files, const Frame *frame)
{
    const CellFile *file = frame->source == NO_ID ? NULL : files->used->pdata[frame->source];
    bool exists = file && frame->line >= 1 && frame->line <= file->text.count;
    return exists ? file->text.lines[frame->line].text : NULL;
}

static CellFile *find_file(const CellFiles *files, const char *source)
{
    g_autofree char *name = source ? file_name(source) : NULL;
    const Unit *unit = name ? g_hash_table_lookup(files->by_hash, name) : NULL;
    return unit ? unit->file : NULL;
}

const CellText *cell_files_text(CellFiles *files, const char *source)
{
    CellFile *file = find_file(files, source);
    return file ? text_of(file) : NULL;
}

Frame cell_files_frame(CellFiles *files, const char *source, uint32_t line)
{
    CellFile *file = find_file(files, source);
    text_of(file);
    Frame frame = {
        .function = draft_text(files->draft, "<module>"), .module = NO_ID, .owner = OWNER_CELL};
    place(files, &frame, file, line);
    frame.path = frame.file;
    return frame;
}
