/* Plants faults, to show that the annotations and suppressions hide none of ours. Each runs in a
 * process of its own, whose report is read here. */
#include <curl/curl.h>
#include <stdatomic.h>

#include "base/workers.h"
#include "net/http.h"
#include "tests/unit/base/folder.h"

#define SOCKET "api.sock"

static GMutex locks[2];
static int counter;
static GString *text;
static atomic_int arrived;

/* Holds two threads until both are here, without ordering them. */
static void meet(void)
{
    atomic_fetch_add_explicit(&arrived, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrived, memory_order_relaxed) < 2) {
        g_thread_yield();
    }
}

/* Lets two threads through one after the other, likewise. `end_turn` lets the second go. */
static atomic_int tickets;
static atomic_int turn;

static void begin_turn(void)
{
    meet();
    int ticket = atomic_fetch_add_explicit(&tickets, 1, memory_order_relaxed);
    while (atomic_load_explicit(&turn, memory_order_relaxed) != ticket) {
        g_thread_yield();
    }
}

static void end_turn(void)
{
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
    while (atomic_load_explicit(&turn, memory_order_relaxed) < 2) {
        g_thread_yield();
    }
}

static void count_unlocked(void *own_lock G_GNUC_UNUSED)
{
    begin_turn();
    counter++;
    end_turn();
}

static void count_under(void *lock)
{
    begin_turn();
    g_mutex_lock(lock);
    counter++;
    g_mutex_unlock(lock);
    end_turn();
}

static void count_under_one_lock(void *own_lock G_GNUC_UNUSED)
{
    count_under(&locks[0]);
}

static void overwrite_a_string(void *own_lock G_GNUC_UNUSED)
{
    begin_turn();
    g_string_assign(text, "written inside GLib");
    end_turn();
}

static void lock_both(void *own_lock)
{
    GMutex *other = &locks[own_lock == &locks[0]];
    begin_turn();
    g_mutex_lock(own_lock);
    g_mutex_lock(other);
    g_mutex_unlock(other);
    g_mutex_unlock(own_lock);
    end_turn();
}

static bool handle(Services *services G_GNUC_UNUSED, Request *request, Error **error G_GNUC_UNUSED)
{
    count_unlocked(NULL);
    return request_reply_empty(request);
}

static void count_in_a_handler(void *own_lock G_GNUC_UNUSED)
{
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, SOCKET);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_URL, "http://x/count");
    curl_easy_perform(curl);
    curl_easy_cleanup(curl);
}

static const struct {
    const char *name;
    void (*job)(void *own_lock);
    const char *warning; /* NULL for sound code. */
    const char *culprit;
} plants[] = {
    {"one lock", count_under_one_lock, NULL, NULL},
    {"no lock", count_unlocked, "data race", "global 'counter'"},
    {"a lock each", count_under, "data race", "global 'counter'"},
    {"through GLib", overwrite_a_string, "data race", "g_string_"},
    {"in a handler", count_in_a_handler, "data race", "global 'counter'"},
    {"opposite orders", lock_both, "lock-order-inversion", "lock_both"},
};

static void run_twice_at_once(void (*job)(void *own_lock))
{
    static const Route routes[] = {{.method = "GET", .pattern = "count", .handle = handle}, {0}};
    static const Route *const tables[] = {routes, NULL};
    Router router = {.tables = tables};
    curl_global_init(CURL_GLOBAL_DEFAULT);
    text = g_string_sized_new(100);
    Http *http = http_create(SOCKET, HTTP_FROM_MOUNT, &router, NULL);
    Workers *workers = workers_create();
    workers_run(workers, job, &locks[0]);
    workers_run(workers, job, &locks[1]);
    workers_destroy(workers);
    http_destroy(http);
}

static void test_planted_faults_are_reported(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "TSAN_OPTIONS");
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(plants); i++) {
        const char *argv[] = {self, plants[i].name, NULL};
        g_autofree char *report = NULL;
        assert_true(g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_DEFAULT, NULL, NULL,
                                 NULL, &report, NULL, NULL));
        bool expected = plants[i].warning == NULL ? *report == '\0'
                                                  : strstr(report, plants[i].warning) != NULL &&
                                                        strstr(report, plants[i].culprit) != NULL;
        if (!expected) {
            fail_msg("With \"%s\", the sanitizer said: %s", plants[i].name, report);
        }
    }
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(plants); i++) {
        if (g_str_equal(argv[1], plants[i].name)) {
            run_twice_at_once(plants[i].job);
            return counter > 2;
        }
    }
    const struct CMUnitTest tests[] = {TEST_IN_FOLDER(test_planted_faults_are_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
