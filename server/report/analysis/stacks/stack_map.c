#include "report/analysis/stacks/stack_map.h"

#include <string.h>

#include "report/names.h"

typedef struct {
    uint32_t function;
    bool is_marker;      /* nsys's note on a backtrace, such as "[Broken backtraces]". */
    bool is_interpreter; /* The loop that runs Python's frames. */
    bool is_top_level;
    Owner owner;
} FrameFacts;

typedef struct {
    uint32_t above; /* The next site to show, or NO_ID. */
    bool in_jupyter;
    bool in_user_code;
    bool in_cell;
    bool is_top_level;
} SiteFacts;

struct StackMap {
    const NsysIndex *index;
    FrameFacts *frames;
    SiteFacts *sites;
};

static guint hash_function(const void *key)
{
    const Frame *frame = key;
    return g_int64_hash(&(int64_t){frame->function}) ^ (frame->file * 31U) ^ frame->module;
}

static gboolean same_function(const void *left, const void *right)
{
    const Frame *a = left;
    const Frame *b = right;
    return a->function == b->function && a->file == b->file && a->module == b->module;
}

static FrameFacts describe_frame(const NsysIndex *index, const Frame *frame)
{
    const char *function = index_text(index, frame->function);
    const char *module = index_text(index, frame->module);
    return (FrameFacts){
        .is_marker =
            module[0] == '[' && (g_str_equal(module, function) || g_str_equal(module, "[Unknown]")),
        .is_interpreter = g_str_has_prefix(function, "_PyEval_EvalFrame"),
        .is_top_level = g_str_equal(function, "<module>") || g_str_has_prefix(function, "<cell "),
        /* Some versions of ipykernel wrap every thread in this, whoever starts it. */
        .owner = frame->owner == OWNER_JUPYTER && g_str_equal(function, "run_closure")
                     ? OWNER_LIBRARY
                     : (Owner)frame->owner,
    };
}

static void map_frames(StackMap *map)
{
    g_autoptr(GHashTable) functions = g_hash_table_new(hash_function, same_function);
    const Frame *first = index_frame(map->index, 0);
    for (size_t i = 0; i < index_count(map->index, SECTION_FRAMES); i++) {
        const Frame *frame = index_frame(map->index, i);
        const Frame *known = g_hash_table_lookup(functions, frame);
        if (known == NULL) {
            g_hash_table_add(functions, (void *)frame);
        }
        map->frames[i] = describe_frame(map->index, frame);
        map->frames[i].function = (uint32_t)((known ? known : frame) - first);
    }
}

static SiteFacts describe_site(const StackMap *map, uint32_t site)
{
    static const SiteFacts jupyters = {.above = NO_ID, .in_jupyter = true};
    uint32_t id = call_site_frame(map->index, site);
    if (id == NO_ID) {
        return jupyters;
    }
    const FrameFacts *frame = &map->frames[id];
    uint32_t caller = call_site_caller(map->index, site);
    SiteFacts facts = caller == NO_ID ? (SiteFacts){.above = NO_ID} : map->sites[caller];
    if (frame->owner == OWNER_CELLSIGHT || (frame->owner == OWNER_JUPYTER && !facts.in_cell)) {
        return jupyters;
    }
    uint32_t calling = call_site_frame(map->index, caller);
    if (calling != NO_ID && !facts.in_jupyter && !map->frames[calling].is_marker &&
        map->frames[calling].function != frame->function) {
        facts.above = caller;
    }
    if (frame->owner == OWNER_USER || frame->owner == OWNER_CELL) {
        facts.is_top_level |= !facts.in_user_code && frame->is_top_level;
        facts.in_cell |= frame->owner == OWNER_CELL;
        facts.in_user_code = true;
        facts.in_jupyter = false;
    }
    return facts;
}

StackMap *stack_map_create(Pool *pool, const NsysIndex *index)
{
    size_t sites = index_count(index, SECTION_CALL_SITES);
    StackMap *map = pool_new(pool, StackMap);
    *map = (StackMap){
        index,
        pool_keep(pool, g_new0(FrameFacts, index_count(index, SECTION_FRAMES) + 1), g_free),
        pool_keep(pool, g_new0(SiteFacts, sites + 1), g_free),
    };
    map_frames(map);
    for (uint32_t site = 0; site < sites; site++) {
        map->sites[site] = describe_site(map, site);
    }
    return map;
}

uint32_t stack_map_function(const StackMap *map, uint32_t frame)
{
    return map->frames[frame].function;
}

StackRole stack_map_role(const StackMap *map, uint32_t site)
{
    if (site == NO_ID || map->sites[site].in_jupyter) {
        return STACK_HIDDEN;
    }
    return map->sites[site].is_top_level ? STACK_TOP_LEVEL : STACK_BACKGROUND;
}

void stack_map_append(const StackMap *map, uint32_t site, bool below_python, size_t room,
                      GArray *frames)
{
    for (; site != NO_ID && room > 0; site = map->sites[site].above) {
        uint32_t frame = call_site_frame(map->index, site);
        if (frame == NO_ID || (below_python && map->frames[frame].is_interpreter)) {
            return;
        }
        if (!map->frames[frame].is_marker) {
            g_array_append_val(frames, frame);
            room = map->frames[frame].is_interpreter ? 0 : room - 1;
        }
    }
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

FunctionName function_name(Pool *pool, const NsysIndex *index, uint32_t id)
{
    const Frame *frame = index_frame(index, id);
    const char *function = index_text(index, frame->function);
    if (frame_is_native(frame)) {
        const char *module = index_text(index, frame->module);
        if (function[0] == '\0') {
            function = pool_printf(pool, "(no symbol in %s)", base_name(module));
            return (FunctionName){function, function, module, "native"};
        }
        return (FunctionName){function, pool_keep(pool, name_shorten(function), g_free), module,
                              "native"};
    }
    const char *file = index_text(index, frame->file);
    bool is_users = frame->owner == OWNER_USER || frame->owner == OWNER_CELL;
    return (FunctionName){function, g_str_equal(function, "<module>") ? base_name(file) : function,
                          file, is_users ? "user" : "library"};
}
