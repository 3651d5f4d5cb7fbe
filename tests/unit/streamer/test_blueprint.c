#include "base/json.h"
#include "streamer/blueprint.h"
#include "tests/unit/unit.h"

static const StreamersConfig on_loopback = {.listen_ip = "localhost", .base_url = "/"};

/* `ui` is JSON with single quotes. */
static Blueprint *make_blueprint(const StreamersConfig *config, const char *ui,
                                 const char *browser_host, Error **error)
{
    g_autofree char *text = g_strdup_printf("{'ui': {'enabled': true%s%s}}", *ui ? ", " : "", ui);
    g_autoptr(json_t) settings = json_loads(g_strdelimit(text, "'", '"'), 0, NULL);
    g_autoptr(json_t) report = json_pack("{s:s}", "file", "/a b.ncu-rep");
    StreamerRequest request = {.report = report, .browser_host = browser_host};
    return blueprint_create(config, settings, &request, error);
}

static void ports_stay_on_loopback_unless_something_says_otherwise(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *listen_ip, *ui, *http, *media;
    } cases[] = {
        {"localhost", "", "127.0.0.1", "127.0.0.1"},
        {"127.0.0.2", "", "127.0.0.2", "127.0.0.2"},
        {"::1", "", "::1", "::1"},
        {"localhost", "'host': 'localhost'", "127.0.0.1", "127.0.0.1"},
        {"localhost", "'proxyDomain': 'p'", "127.0.0.1", "127.0.0.1"},
        {"localhost", "'proxyDomain': 'p', 'host': 'lab.example'", "127.0.0.1", ""},
        {"localhost", "'proxyDomain': 'p', 'dockerHost': 'box.example'", "", ""},
        {"localhost", "'host': 'lab.example'", "", ""},
        {"localhost", "'dockerHost': '127.example'", "", ""},
        {"localhost", "'bindAddress': '0.0.0.0'", "0.0.0.0", "0.0.0.0"},
        {"0.0.0.0", "", "", ""},
        {NULL, "", "", ""},
        {"0.0.0.0", "'bindAddress': '127.0.0.1'", "127.0.0.1", "127.0.0.1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        StreamersConfig config = {.listen_ip = cases[i].listen_ip};
        g_autoptr(Blueprint) blueprint =
            make_blueprint(&config, cases[i].ui, "browser.example", NULL);
        assert_string_equal(blueprint->http_bind, cases[i].http);
        assert_string_equal(blueprint->media_bind, cases[i].media);
    }
}

static void the_page_is_where_the_browser_can_reach_it(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *base_url, *certfile, *ui, *browser_host, *url;
    } cases[] = {
        {"/", NULL, "", NULL, "http://localhost:9001/"},
        {"/", NULL, "", "seen.example", "http://seen.example:9001/"},
        {"/", NULL, "", "[::1]", "http://[::1]:9001/"},
        {"/", NULL, "'host': 'a.example'", "seen.example", "http://a.example:9001/"},
        {"/", NULL, "'host': 'a.example', 'dockerHost': 'b.example'", NULL,
         "http://b.example:9001/"},
        {"/", "/cert.pem", "", "seen.example", "https://seen.example:9001/"},
        {"/", NULL, "'proxyDomain': 'proxy'", NULL, "/proxy/9001/"},
        {"/user/a/", "/cert.pem", "'proxyDomain': '/gui/x/'", NULL, "/user/a/gui/x/9001/"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        StreamersConfig config = {.base_url = cases[i].base_url, .certfile = cases[i].certfile};
        g_autoptr(Blueprint) blueprint =
            make_blueprint(&config, cases[i].ui, cases[i].browser_host, NULL);
        g_autofree char *url = blueprint_page_url(blueprint, 9001);
        assert_string_equal(url, cases[i].url);
        assert_int_equal(blueprint->certfile != NULL, g_str_has_prefix(url, "https:"));
    }
}

static void media_never_take_the_page_s_port_in_the_container(G_GNUC_UNUSED void **state)
{
    g_autoptr(Blueprint) blueprint =
        make_blueprint(&on_loopback, "'httpPorts': '8080', 'mediaPorts': '8080-8081'", NULL, NULL);
    const PortSet none = {0};
    assert_int_equal(port_pool_pick(&blueprint->http_pool, &none, &none, false, NULL), 8080);
    assert_int_equal(port_pool_pick(&blueprint->media_pool, &none, &none, false, NULL), 8081);
}

static void a_guessed_address_is_warned_about(G_GNUC_UNUSED void **state)
{
    g_autoptr(Blueprint) near = make_blueprint(&on_loopback, "", "localhost", NULL);
    assert_non_null(strstr(near->warning, "localhost was guessed. If"));
    g_autoptr(Blueprint) far = make_blueprint(&on_loopback, "", "lab.example", NULL);
    assert_non_null(strstr(far->warning, "loopback only"));

    const char *const quiet[] = {"'host': 'a'", "'dockerHost': 'a'",
                                 "'suppressServerAddressWarning': true"};
    for (size_t i = 0; i < G_N_ELEMENTS(quiet); i++) {
        g_autoptr(Blueprint) blueprint = make_blueprint(&on_loopback, quiet[i], "localhost", NULL);
        assert_null(blueprint->warning);
    }
}

static void what_cannot_work_is_refused(G_GNUC_UNUSED void **state)
{
    const char *const cases[][3] = {
        {"'enabled': false", NULL, "gui_disabled"},
        {"'bindAddress': '1.2.3'", NULL, "invalid_bind_address"},
        {"'mediaPorts': '2-1'", NULL, "invalid_port_pool"},
        {"", "a b", "invalid_host"},
        {"", "a\n", "invalid_host"},
        {"", "a/b", "invalid_host"},
        {"", "a:8888", "invalid_host"},
        {"", "[", "invalid_host"},
        {"", "", "invalid_host"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) error = NULL;
        assert_null(make_blueprint(&on_loopback, cases[i][0], cases[i][1], &error));
        assert_string_equal(error->reason, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ports_stay_on_loopback_unless_something_says_otherwise),
        cmocka_unit_test(the_page_is_where_the_browser_can_reach_it),
        cmocka_unit_test(media_never_take_the_page_s_port_in_the_container),
        cmocka_unit_test(a_guessed_address_is_warned_about),
        cmocka_unit_test(what_cannot_work_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
