#include "base/proc.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

/* Counted in /proc/<pid>/stat from the field after the command's name. */
#define STAT_STATE 0
#define STAT_THREADS 17
#define STAT_START_TIME 19
#define WAIT_STEP_US 10000

Proc proc_identify(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    if (name_end == NULL || name_end[1] == '\0') {
        return (Proc){0};
    }
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", -1);
    if (g_strv_length(fields) <= STAT_START_TIME ||
        (strchr("ZX", fields[STAT_STATE][0]) && g_str_equal(fields[STAT_THREADS], "1"))) {
        return (Proc){0};
    }
    return (Proc){.pid = pid, .started_ticks = g_ascii_strtoll(fields[STAT_START_TIME], NULL, 10)};
}

bool proc_is_alive(Proc proc)
{
    Proc now = proc_identify(proc.pid);
    return now.pid != 0 && now.started_ticks == proc.started_ticks;
}

bool proc_wait(Proc proc, int64_t timeout_ms)
{
    int64_t deadline = deadline_after_ms(timeout_ms);
    while (proc_is_alive(proc)) {
        if (deadline_left_ms(deadline) == 0) {
            return false;
        }
        g_usleep(WAIT_STEP_US);
    }
    return true;
}

void proc_kill(Proc proc)
{
    if (proc_is_alive(proc)) {
        kill(getpgid(proc.pid) == proc.pid ? -proc.pid : proc.pid, SIGKILL);
    }
}

/* The file begins "rchar: N\nwchar: N". */
static int64_t thread_io_bytes(const char *folder, const char *tid)
{
    g_autofree char *path = g_build_filename(folder, tid, "io", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        return 0;
    }
    g_auto(GStrv) words = g_strsplit_set(text, " \n", 5);
    return g_strv_length(words) < 4
               ? 0
               : g_ascii_strtoll(words[1], NULL, 10) + g_ascii_strtoll(words[3], NULL, 10);
}

ProcTimes proc_times(Proc proc)
{
    ProcTimes times = {0};
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", proc.pid);
    g_autoptr(GDir) threads = proc_is_alive(proc) ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *tid = NULL; threads != NULL && (tid = g_dir_read_name(threads)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, tid, "schedstat", NULL);
        g_autofree char *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, NULL)) {
            continue;
        }
        char *rest = NULL;
        int64_t running_ns = g_ascii_strtoll(text, &rest, 10);
        int64_t runnable_ns = g_ascii_strtoll(rest, NULL, 10);
        if (g_ascii_strtoll(tid, NULL, 10) == proc.pid) {
            times.running_ns = running_ns;
            times.runnable_ns = runnable_ns;
            times.io_bytes = thread_io_bytes(folder, tid);
        } else {
            times.others_runnable_ns += runnable_ns;
        }
    }
    return times;
}

char *proc_directory(Proc proc)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", proc.pid);
    return proc_is_alive(proc) ? realpath(link, NULL) : NULL;
}

static bool list_has(pid_t pid, const char *list, const char *entry)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, list);
    g_autofree char *entries = NULL;
    size_t size = 0;
    struct stat status;
    if (stat(path, &status) != 0 || status.st_uid != getuid() ||
        !g_file_get_contents(path, &entries, &size, NULL)) {
        return false;
    }
    for (size_t at = 0; at < size; at += strlen(entries + at) + 1) {
        if (g_str_equal(entries + at, entry)) {
            return true;
        }
    }
    return false;
}

bool proc_has_argument(Proc proc, const char *word)
{
    return list_has(proc.pid, "cmdline", word);
}

static int compare_age(const void *left, const void *right)
{
    const Proc *a = left;
    const Proc *b = right;
    if (a->started_ticks != b->started_ticks) {
        return a->started_ticks < b->started_ticks ? -1 : 1;
    }
    return a->pid - b->pid;
}

GArray *proc_find(const char *entry)
{
    GArray *found = g_array_new(false, false, sizeof(Proc));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        Proc proc = pid > 0 && list_has(pid, "environ", entry) ? proc_identify(pid) : (Proc){0};
        if (proc.pid != 0) {
            g_array_append_val(found, proc);
        }
    }
    g_array_sort(found, compare_age);
    return found;
}

char *proc_owner_name(Proc proc)
{
    return g_strdup_printf("%d:%" G_GINT64_FORMAT ":%s", proc.pid, proc.started_ticks,
                           g_get_host_name());
}

bool proc_owner_is_alive(const char *owner)
{
    g_auto(GStrv) parts = g_strsplit(owner, ":", 3);
    if (g_strv_length(parts) != 3) {
        return false;
    }
    return !g_str_equal(parts[2], g_get_host_name()) ||
           proc_is_alive((Proc){.pid = (pid_t)g_ascii_strtoll(parts[0], NULL, 10),
                                .started_ticks = g_ascii_strtoll(parts[1], NULL, 10)});
}
