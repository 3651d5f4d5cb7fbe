/* Why an engine cannot be reached. Every address here is in the test's own folder. */
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/files.h"
#include "streamer/engine.h"
#include "tests/unit/unit.h"

#define NOBODY 65534

/* Leaves a socket that nothing listens on, as a stopped engine does. */
static int make_socket(void **state)
{
    *state = g_dir_make_tmp("cellsight-XXXXXX", NULL);
    if (chdir(*state) != 0 || chmod(".", 0755) != 0) {
        return -1;
    }
    g_auto(Fd) fd = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "docker.sock"};
    return bind(fd, (struct sockaddr *)&address, sizeof address);
}

static int remove_socket(void **state)
{
    folder_remove(*state);
    g_free(*state);
    return chdir("/");
}

static Error *connect_to(const char *address)
{
    g_setenv("DOCKER_HOST", address, true);
    Error *error = NULL;
    assert_null(engine_connect(NULL, &error));
    return error;
}

static void no_socket(G_GNUC_UNUSED void **state)
{
    g_autoptr(Error) error = connect_to("unix://missing.sock");
    assert_string_equal(error->reason, "engine_unavailable");
    assert_string_equal(error->message, "There is no Docker engine at unix://missing.sock.");
}

static void a_stopped_engine(G_GNUC_UNUSED void **state)
{
    g_autoptr(Error) error = connect_to("unix://docker.sock");
    assert_string_equal(error->reason, "engine_unavailable");
    assert_non_null(strstr(error->message, "unix://docker.sock does not answer"));
}

static void no_permission(G_GNUC_UNUSED void **state)
{
    assert_int_equal(chmod("docker.sock", 0), 0);
    bool root = geteuid() == 0;
    assert_true(!root || seteuid(NOBODY) == 0);
    g_autoptr(Error) error = connect_to("unix://docker.sock");
    assert_true(!root || seteuid(0) == 0);
    assert_string_equal(error->reason, "engine_forbidden");
    assert_non_null(strstr(error->hint, "docker group"));
}

static void other_kinds_of_address(G_GNUC_UNUSED void **state)
{
    const char *const addresses[] = {"ssh://user@engine.invalid", "docker.sock", "tcp:", "tcp://"};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        g_autoptr(Error) error = connect_to(addresses[i]);
        assert_string_equal(error->reason, "engine_unsupported");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_socket),
        cmocka_unit_test(a_stopped_engine),
        cmocka_unit_test(no_permission),
        cmocka_unit_test(other_kinds_of_address),
    };
    return cmocka_run_group_tests(tests, make_socket, remove_socket);
}
