#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "folder.h"

static void assert_contents(const char *path, const char *expected)
{
    g_autofree char *text = file_read_tail(path, 100);
    assert_string_equal(text, expected);
}

static unsigned permissions(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & ALLPERMS;
}

static void a_replaced_file_is_private_and_leaves_no_draft(void **state G_GNUC_UNUSED)
{
    assert_true(folder_make("a/b", NULL));
    assert_true(file_replace("a/b/file", "old", NULL) && file_replace("a/b/file", "new", NULL));
    assert_contents("a/b/file", "new");
    assert_int_equal(permissions("a/b/file"), FILE_MODE_PRIVATE);
    assert_int_equal(permissions("a"), FOLDER_MODE_PRIVATE);

    g_autoptr(Error) error = NULL;
    assert_false(file_replace("a/b", "text", &error));
    assert_non_null(strstr(error->message, "a/b"));
    g_auto(GStrv) paths = folder_list("a", "*");
    assert_int_equal(g_strv_length(paths), 1);
}

static void only_a_file_has_a_size_and_a_tail(void **state G_GNUC_UNUSED)
{
    file_replace("file", "abcdef", NULL);
    g_autofree char *tail = file_read_tail("file", 2);
    assert_string_equal(tail, "ef");
    assert_int_equal(file_size("file"), 6);
    assert_int_equal(file_size("."), -1);
    assert_contents("missing", "");
}

static void a_move_never_replaces_a_file_or_follows_a_link(void **state G_GNUC_UNUSED)
{
    file_replace("from", "report", NULL);
    file_replace("taken", "earlier", NULL);
    assert_int_equal(symlink("elsewhere", "dangling"), 0);
    assert_int_equal(file_move("from", "taken"), EEXIST);
    assert_int_equal(file_move("from", "dangling"), EEXIST);
    assert_int_equal(file_move("from", "missing/to"), ENOENT);
    assert_contents("taken", "earlier");
    assert_int_equal(file_size("elsewhere"), -1);

    assert_int_equal(file_move("from", "to"), 0);
    assert_contents("to", "report");
    assert_int_equal(file_size("from"), -1);
}

static int move_with_room_for(rlim_t bytes, const char *from, const char *to)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max});
    int code = file_move(from, to);
    setrlimit(RLIMIT_FSIZE, &usual);
    return code;
}

/* Whether a process that makes the move is killed partway through it. */
static bool die_moving(const char *from, const char *to)
{
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGXFSZ, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){3, 3});
        _exit(file_move(from, to));
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status);
}

static void a_move_between_file_systems_is_whole_or_nothing(void **state G_GNUC_UNUSED)
{
    struct stat here;
    struct stat there;
    char from[] = "/dev/shm/cellsight-test-XXXXXX";
    bool apart =
        stat(".", &here) == 0 && stat("/dev/shm", &there) == 0 && here.st_dev != there.st_dev;
    Fd fd = apart ? mkstemp(from) : -1;
    if (fd < 0) {
        skip();
    }
    fd_write_all(fd, "report", strlen("report"));
    fd_close(&fd);

    assert_int_equal(move_with_room_for(3, from, "to"), EFBIG);
    assert_int_equal(folder_used_bytes("."), 0);
    assert_true(die_moving(from, "to"));
    assert_int_equal(file_size("to"), -1);
    assert_int_equal(file_move(from, "to"), 0);
    assert_contents("to", "report");
    assert_int_equal(permissions("to"), FILE_MODE_PRIVATE);
    assert_int_equal(file_size(from), -1);
    g_auto(GStrv) paths = folder_list(".", "*");
    assert_int_equal(g_strv_length(paths), 1);
}

static void
a_folder_uses_what_its_files_take_but_not_what_its_links_name(void **state G_GNUC_UNUSED)
{
    folder_make("measured/inner", NULL);
    file_replace("measured/one", "text", NULL);
    file_replace("measured/inner/two", "text", NULL);
    file_replace("outside", "text", NULL);
    assert_int_equal(symlink("../outside", "measured/link"), 0);
    assert_true(folder_used_bytes("outside") > 0);
    assert_int_equal(folder_used_bytes("measured"), 2 * folder_used_bytes("outside"));
    assert_int_equal(folder_used_bytes("missing"), 0);
}

static void removing_a_folder_spares_what_its_links_name(void **state G_GNUC_UNUSED)
{
    folder_make("doomed/inner", NULL);
    folder_make("kept", NULL);
    file_replace("kept/file", "text", NULL);
    assert_int_equal(symlink("../../kept", "doomed/inner/link"), 0);
    assert_int_equal(symlink("kept", "link"), 0);
    folder_remove("doomed");
    folder_remove("link");
    g_auto(GStrv) paths = folder_list(".", "*");
    assert_int_equal(g_strv_length(paths), 1);
    assert_contents("kept/file", "text");
}

static void a_path_is_below_whole_names_only(void **state G_GNUC_UNUSED)
{
    assert_string_equal(path_below("/home/a", "/home/a/b/c"), "b/c");
    assert_string_equal(path_below("/home/a", "/home/a"), "");
    assert_string_equal(path_below("/", "/home"), "home");
    assert_string_equal(path_below("/", "/"), "");
    assert_null(path_below("/home/a", "/home/ab"));
    assert_null(path_below("/home/a", "/home"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(a_replaced_file_is_private_and_leaves_no_draft),
        TEST_IN_FOLDER(only_a_file_has_a_size_and_a_tail),
        TEST_IN_FOLDER(a_move_never_replaces_a_file_or_follows_a_link),
        TEST_IN_FOLDER(a_move_between_file_systems_is_whole_or_nothing),
        TEST_IN_FOLDER(a_folder_uses_what_its_files_take_but_not_what_its_links_name),
        TEST_IN_FOLDER(removing_a_folder_spares_what_its_links_name),
        cmocka_unit_test(a_path_is_below_whole_names_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
