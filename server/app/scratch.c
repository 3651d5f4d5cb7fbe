#include "app/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/proc.h"

#define CLAIM_FILE "owner.json"

static void write_claim(const char *folder, const char *owner, const char *data_folder)
{
    g_autoptr(json_t) claim = json_pack("{s:s, s:s}", "owner", owner, "data", data_folder);
    g_autofree char *text = json_to_text(claim);
    g_autofree char *path = g_build_filename(folder, CLAIM_FILE, NULL);
    file_replace(path, text, NULL);
}

/* False if another daemon has the lock. Otherwise the descriptor stays open, to keep it. */
static bool lock_for_life(const char *folder)
{
    Fd fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fd_close(&fd);
    }
    return fd >= 0;
}

void scratch_claim(const char *scratch, const char *owner, const char *data_folder)
{
    lock_for_life(scratch);
    write_claim(scratch, owner, data_folder);
}

/* One that an earlier daemon of this server took is taken again. */
static bool take(const char *folder, const char *owner, const char *data_folder, json_t *finishing)
{
    struct stat status;
    if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid() ||
        (status.st_mode & ACCESSPERMS) != FOLDER_MODE_PRIVATE) {
        return false;
    }
    g_autofree char *path = g_build_filename(folder, CLAIM_FILE, NULL);
    g_autoptr(json_t) claim = json_load_file(path, 0, NULL);
    const char *holder = json_get_text(claim, "owner");
    if (holder == NULL || g_strcmp0(json_get_text(claim, "data"), data_folder) != 0 ||
        (!g_str_equal(holder, owner) && proc_owner_is_alive(holder))) {
        return false;
    }
    if (!lock_for_life(folder)) {
        json_object_set_new(finishing, holder, json_true());
        return false;
    }
    write_claim(folder, owner, data_folder);
    return true;
}

GStrv scratch_take_abandoned(const char *scratch, const char *owner, const char *data_folder,
                             json_t *finishing)
{
    g_autofree char *parent = g_path_get_dirname(scratch);
    g_auto(GStrv) folders = folder_list(parent, "cellsight-*");
    g_autoptr(GStrvBuilder) taken = g_strv_builder_new();
    for (char **folder = folders; *folder != NULL; folder++) {
        if (!g_str_equal(*folder, scratch) && take(*folder, owner, data_folder, finishing)) {
            g_strv_builder_add(taken, *folder);
        }
    }
    return g_strv_builder_end(taken);
}
