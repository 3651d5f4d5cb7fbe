#include "program/rank_name.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "report/manifest.h"

#define RANK_INFIX ".rank"

/* A report whose manifest is not there yet is left to its launch's claim. */
static bool is_of_other_launch(const char *manifest_file, const Rank *rank)
{
    g_autoptr(GBytes) bytes = file_read(manifest_file, LIMIT_MANIFEST_BYTES);
    g_autoptr(Manifest) manifest =
        bytes != NULL ? manifest_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL)
                      : NULL;
    return manifest == NULL || manifest->world_size != rank->world_size ||
           !g_str_equal(manifest->job != NULL ? manifest->job : "", rank->job);
}

/* Whether the folder's `paths` show that an earlier launch had the name. */
static bool is_used(const RankName *name, const Rank *rank, char *const *paths, bool is_claimed)
{
    g_autofree char *of_job = g_strconcat(name->stem, RANK_INFIX, NULL);
    g_autofree char *of_rank = g_strconcat(name->name, ".", NULL);
    const char *manifest_file = NULL;
    bool has_files = false;
    for (; *paths != NULL; paths++) {
        const char *file = strrchr(*paths, '/') + 1;
        if (g_str_has_prefix(file, of_rank)) {
            return true;
        }
        if (g_str_has_prefix(file, of_job)) {
            has_files = true;
            manifest_file = g_str_has_suffix(file, MANIFEST_SUFFIX) ? *paths : manifest_file;
        }
    }
    return manifest_file != NULL ? is_of_other_launch(manifest_file, rank)
                                 : has_files && !is_claimed;
}

/* Making a link is one step, on NFS too. Where there are no links, the reports alone must do. */
static bool claim(const char *link, const char *launch)
{
    if (symlink(launch, link) == 0 || errno != EEXIST) {
        return true;
    }
    g_autofree char *holder = g_file_read_link(link, NULL);
    return holder == NULL || g_str_equal(holder, launch);
}

static void clear(RankName *name)
{
    g_clear_pointer(&name->stem, g_free);
    g_clear_pointer(&name->name, g_free);
    g_clear_pointer(&name->claim, g_free);
}

void rank_name_init(RankName *name, const Rank *rank, const char *folder, const char *wanted)
{
    g_autofree char *launch = g_strdup_printf("job-%s-of-%d", rank->job, rank->world_size);
    for (int number = 1;; number++) {
        name->stem = number == 1 ? g_strdup(wanted) : g_strdup_printf("%s_%d", wanted, number);
        name->name = g_strdup_printf("%s" RANK_INFIX "%d", name->stem, rank->number);
        name->claim = g_strdup_printf("%s/.%s.cellsight-job", folder, name->stem);
        /* In this order: a claim is removed only after a manifest has taken its place. */
        bool is_claimed = g_file_test(name->claim, G_FILE_TEST_IS_SYMLINK);
        g_auto(GStrv) paths = folder_list(folder, "*" RANK_INFIX "*");
        if (!is_used(name, rank, paths, is_claimed) && claim(name->claim, launch)) {
            return;
        }
        clear(name);
    }
}

void rank_name_finish(RankName *name)
{
    if (name->claim != NULL) {
        unlink(name->claim);
    }
    clear(name);
}
