/* The system's tar is the judge of what we write. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/process.h"
#include "streamer/archive.h"
#include "tests/unit/unit.h"

static int enter_folder(void **state)
{
    *state = g_dir_make_tmp("cellsight-XXXXXX", NULL);
    return chdir(*state);
}

static int leave_folder(void **state)
{
    folder_remove(*state);
    g_free(*state);
    return chdir("/");
}

/* Saves about `bytes_max` of the archive as out.tar, read in pieces that fit no block. */
static int64_t save(const FetchUpload *upload, int64_t bytes_max)
{
    g_auto(Fd) fd = creat("out.tar", FILE_MODE_PRIVATE);
    int64_t saved = 0;
    char bytes[333];
    ssize_t size = 0;
    while (saved < bytes_max && (size = upload->read(upload->data, bytes, sizeof bytes)) > 0) {
        assert_true(fd_write_all(fd, bytes, (size_t)size));
        saved += size;
    }
    return size < 0 ? -1 : saved;
}

static char *run_tar(const char *flags, const char *member)
{
    const char *argv[] = {"tar", flags, "out.tar", member, NULL};
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&(ProcessSpec){.argv = argv, .timeout_ms = 60000}, &result, NULL));
    return g_steal_pointer(&result.out);
}

static void files_of_any_length_come_out_whole(G_GNUC_UNUSED void **state)
{
    const char *const lengths[] = {"0", "1", "511", "512", "513", "5000"};
    g_autoptr(Archive) archive = archive_create();
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autofree char *text = g_strnfill(g_ascii_strtoull(lengths[i], NULL, 10), (char)('a' + i));
        assert_true(file_replace(lengths[i], text, NULL));
        assert_true(archive_add(archive, lengths[i], lengths[i], NULL));
    }
    FetchUpload upload = archive_upload(archive);
    assert_int_equal(save(&upload, MIB), upload.size);
    assert_true(archive_check(archive, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autofree char *expected = NULL;
        assert_true(g_file_get_contents(lengths[i], &expected, NULL, NULL));
        g_autofree char *extracted = run_tar("-xOf", lengths[i]);
        assert_string_equal(extracted, expected);
    }
}

static void a_size_past_eight_gib_is_kept(G_GNUC_UNUSED void **state)
{
    assert_true(file_replace("big", "", NULL));
    assert_int_equal(truncate("big", 9 * GIB + 1), 0);
    g_autoptr(Archive) archive = archive_create();
    assert_true(archive_add(archive, "big", "report.nsys-rep", NULL));
    FetchUpload upload = archive_upload(archive);
    save(&upload, 20 * KIB);
    g_autofree char *listing = run_tar("-tvf", NULL);
    assert_true(
        g_regex_match_simple("^-rw-r--r-- .* 9663676417 .* report.nsys-rep", listing, 0, 0));
}

static void a_file_that_shrinks_fails(G_GNUC_UNUSED void **state)
{
    assert_true(file_replace("report", "some bytes", NULL));
    g_autoptr(Archive) archive = archive_create();
    assert_true(archive_add(archive, "report", "report", NULL));
    assert_int_equal(truncate("report", 4), 0);
    FetchUpload upload = archive_upload(archive);
    assert_int_equal(save(&upload, MIB), -1);
    g_autoptr(Error) error = NULL;
    assert_false(archive_check(archive, &error));
    assert_non_null(strstr(error->message, "Cannot read all of report"));
}

static void only_files_are_added(G_GNUC_UNUSED void **state)
{
    assert_int_equal(mkfifo("pipe", FILE_MODE_PRIVATE), 0);
    g_autoptr(Archive) archive = archive_create();
    assert_false(archive_add(archive, "pipe", "report", NULL));
    assert_false(archive_add(archive, ".", "report", NULL));
    assert_false(archive_add(archive, "missing", "report", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_any_length_come_out_whole),
        cmocka_unit_test(a_size_past_eight_gib_is_kept),
        cmocka_unit_test(a_file_that_shrinks_fails),
        cmocka_unit_test(only_files_are_added),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
