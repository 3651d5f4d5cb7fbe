#include <netinet/in.h>
#include <sys/socket.h>

#include "base/files.h"
#include "streamer/ports.h"
#include "tests/unit/unit.h"

static const PortSet none;

/* Every port that the pool hands out, in order. */
static char *drain(const char *text)
{
    PortPool pool;
    assert_true(port_pool_init(&pool, "ui.httpPorts", text, NULL));
    PortSet ours = {0};
    GString *ports = g_string_new(NULL);
    g_autoptr(Error) error = NULL;
    for (int port = 0; (port = port_pool_pick(&pool, &ours, &none, false, &error)) != 0;) {
        port_set_add(&ours, port);
        g_string_append_printf(ports, "%d ", port);
    }
    assert_string_equal(error->reason, "ports_exhausted");
    assert_non_null(strstr(error->message, "ui.httpPorts"));
    return g_strchomp(g_string_free(ports, false));
}

static void pools_are_ranges_and_lists(G_GNUC_UNUSED void **state)
{
    const char *const cases[][2] = {
        {"9001-9003", "9001 9002 9003"},
        {"49152:49154", "49152 49153 49154"},
        {"9005, 9001,9003", "9001 9003 9005"},
        {" 9001 - 9002 9002, 65535, ", "9001 9002 65535"},
        {"1", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *ports = drain(cases[i][0]);
        assert_string_equal(ports, cases[i][1]);
    }
}

static void nonsense_is_refused(G_GNUC_UNUSED void **state)
{
    const char *const texts[] = {"0",     "65536", "9003-9001",
                                 "9001-", "-9001", "9x",
                                 "1-2-3", "1::2",  "99999999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        PortPool pool;
        g_autoptr(Error) error = NULL;
        assert_false(port_pool_init(&pool, "ui.mediaPorts", texts[i], &error));
        assert_string_equal(error->reason, "invalid_port_pool");
    }
}

static void a_blank_pool_picks_at_random(G_GNUC_UNUSED void **state)
{
    PortPool pool;
    assert_true(port_pool_init(&pool, "ui.httpPorts", " ", NULL));
    int first = port_pool_pick(&pool, &none, &none, false, NULL);
    bool varies = false;
    for (int i = 0; i < 10; i++) {
        int port = port_pool_pick(&pool, &none, &none, false, NULL);
        assert_in_range(port, 20000, 29999);
        varies |= port != first;
    }
    assert_true(varies);
}

static void a_port_in_use_is_skipped(G_GNUC_UNUSED void **state)
{
    g_auto(Fd) fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(fd, 1), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    int port = ntohs(address.sin_port);

    PortPool pool;
    g_autofree char *text = g_strdup_printf("%d", port);
    assert_true(port_pool_init(&pool, "ui.httpPorts", text, NULL));
    assert_int_equal(port_pool_pick(&pool, &none, &none, true, NULL), 0);
    assert_int_equal(port_pool_pick(&pool, &none, &none, false, NULL), port);
    PortSet busy = {0};
    port_set_add(&busy, port);
    assert_int_equal(port_pool_pick(&pool, &none, &busy, false, NULL), 0);
    port_set_remove(&busy, port);
    assert_int_equal(port_pool_pick(&pool, &none, &busy, false, NULL), port);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pools_are_ranges_and_lists),
        cmocka_unit_test(nonsense_is_refused),
        cmocka_unit_test(a_blank_pool_picks_at_random),
        cmocka_unit_test(a_port_in_use_is_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
