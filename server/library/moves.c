#include "library/moves.h"

#include "base/files.h"
#include "library/copies.h"
#include "library/indexing.h"
#include "library/library_state.h"
#include "library/retry.h"
#include "library/view.h"

/* A file or folder, under each name that the catalogue may know it by. */
typedef struct {
    char *path;  /* Jupyter's. */
    char *named; /* Absolute, with no link resolved. */
    char *file;  /* Canonical, but for its last part: moving a link does not move its target. */
    char *link;  /* As root_shorten has it, likewise. */
} Names;

typedef struct {
    Names from;
    Names to; /* All NULL for a deletion. */
} Move;

static Names names_find(const Root *root, const char *path)
{
    char *named = root_join(root, path);
    g_autofree char *folder = g_path_get_dirname(named);
    g_autofree char *name = g_path_get_basename(named);
    g_autofree char *resolved = path_resolve(folder);
    g_autofree char *shortened = root_shorten(root, folder);
    return (Names){
        .path = g_strdup(path),
        .named = named,
        .file = g_build_filename(resolved, name, NULL),
        .link = g_build_filename(shortened != NULL ? shortened : folder, name, NULL),
    };
}

static void names_finish(Names *names)
{
    g_free(names->path);
    g_free(names->named);
    g_free(names->file);
    g_free(names->link);
}

static void move_destroy(void *data)
{
    Move *move = data;
    names_finish(&move->from);
    names_finish(&move->to);
    g_free(move);
}

/* NULL if `name` is not `from` or below it. */
static char *rebase(const char *name, const char *from, const char *to)
{
    const char *rest = name != NULL ? path_below(from, name) : NULL;
    return rest != NULL ? g_build_filename(to, rest, NULL) : NULL;
}

/* A listed report whose file had gone gives up its name. */
static bool clear_place(Library *library, const CatalogRow *row, const char *file)
{
    g_autoptr(GPtrArray) others =
        catalog_below(library->config.database, &(CatalogPlace){.file = file}, NULL);
    for (unsigned i = 0; others != NULL && i < others->len; i++) {
        const CatalogRow *other = others->pdata[i];
        if (!g_str_equal(other->id, row->id) && !library_remove(library, other->id, NULL)) {
            return false;
        }
    }
    return others != NULL;
}

static bool relocate(Library *library, const CatalogRow *row, const CatalogPlace *place)
{
    bool has_moved = !g_str_equal(place->file, row->file);
    if ((has_moved && !clear_place(library, row, place->file)) ||
        !catalog_set_place(library->config.database, row->id, place, NULL)) {
        return false;
    }
    if (has_moved) {
        report_cache_forget(library->cache, row->file);
    }
    /* Its first import, which completes its manifest, has lost its file. */
    if (has_moved && row->is_capture && !row->is_indexed) {
        library_index_in_turn(library, row->id);
    }
    return true;
}

static bool follow_on_disk(Library *library, const CatalogRow *row, const Move *move)
{
    if (move->to.path == NULL) {
        return true; /* It shows as failed until it is back, as from the trash. */
    }
    g_autofree char *file = rebase(row->file, move->from.file, move->to.file);
    g_autofree char *named = file != NULL ? rebase(row->file, move->from.file, move->to.named)
                                          : rebase(row->link, move->from.link, move->to.named);
    g_autofree char *link = root_find_link(&library->root, named);
    const CatalogPlace place = {
        .file = file != NULL ? file : row->file, .link = link, .contents_path = row->contents_path};
    return relocate(library, row, &place);
}

static bool follow_elsewhere(Library *library, const CatalogRow *row, const Move *move)
{
    if (move->to.path == NULL && !row->is_capture) {
        copies_remove(library, row->file);
        return library_remove(library, row->id, NULL);
    }
    g_autofree char *path =
        move->to.path != NULL ? rebase(row->contents_path, move->from.path, move->to.path) : NULL;
    g_autofree char *file = path ? copies_move(library, row->file, path) : g_strdup(row->file);
    return relocate(library, row, &(CatalogPlace){.file = file, .contents_path = path});
}

static bool follow(Library *library, const Move *move)
{
    bool is_local = library->config.local_contents;
    CatalogPlace place = {.contents_path = move->from.path};
    if (is_local) {
        place = (CatalogPlace){.file = move->from.file, .link = move->from.link};
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->naming);
    g_autoptr(GPtrArray) rows = catalog_below(library->config.database, &place, NULL);
    for (unsigned i = 0; rows != NULL && i < rows->len; i++) {
        const CatalogRow *row = rows->pdata[i];
        if (!(is_local ? follow_on_disk : follow_elsewhere)(library, row, move)) {
            return false;
        }
        shelf_drop(library->shelf, row->id);
        library_announce(library, row->id);
    }
    return rows != NULL;
}

/* In their order, since one may move what the one before it moved. */
static bool follow_all(Library *library, json_t *subject G_GNUC_UNUSED)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->following);
    while (library->moves.length > 0 && follow(library, g_queue_peek_head(&library->moves))) {
        move_destroy(g_queue_pop_head(&library->moves));
    }
    return library->moves.length == 0;
}

void library_follow_move(Library *library, const char *from, const char *to)
{
    Move *move = g_new0(Move, 1);
    move->from = names_find(&library->root, from);
    if (to != NULL) {
        move->to = names_find(&library->root, to);
    }
    g_mutex_lock(&library->following);
    g_queue_push_tail(&library->moves, move);
    bool is_first = library->moves.length == 1;
    g_mutex_unlock(&library->following);
    if (is_first) {
        library_persist(library, follow_all, NULL);
    }
}

void library_forget_moves(Library *library)
{
    g_queue_clear_full(&library->moves, move_destroy);
}
