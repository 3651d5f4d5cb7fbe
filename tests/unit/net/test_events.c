/* The `events` WebSocket, with a snapshot that is as slow as the test wants. */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "net/events.h"
#include "tests/unit/base/folder.h"

#define SOCKET "events.sock"
#define PATIENCE_S 60
#define OPCODE_CLOSE 0x88
#define CLOSED (-1)
#define FAILURE (-1)

typedef struct {
    Events *events;
    /* A snapshot writes a byte to its end when it begins, then reads its number there. */
    Fd test_end;
    Fd snapshot_end;
} Fixture;

static void be_patient(Fd fd)
{
    struct timeval patience = {.tv_sec = PATIENCE_S};
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
}

static void read_exactly(Fd fd, void *bytes, size_t size)
{
    assert_int_equal(recv(fd, bytes, size, MSG_WAITALL), size);
}

static json_t *make_snapshot(void *data)
{
    const Fixture *fixture = data;
    int number = FAILURE;
    bool answered = fd_write_all(fixture->snapshot_end, "", 1) &&
                    recv(fixture->snapshot_end, &number, sizeof number, MSG_WAITALL) > 0;
    return answered && number != FAILURE ? json_pack("{s:i}", "n", number) : NULL;
}

static void fixture_init(Fixture *fixture)
{
    Fd ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    be_patient(ends[0]);
    *fixture = (Fixture){.test_end = ends[0], .snapshot_end = ends[1]};
    fixture->events = events_create(SOCKET, make_snapshot, fixture, NULL);
    assert_non_null(fixture->events);
    events_start(fixture->events);
}

static void fixture_finish(Fixture *fixture)
{
    events_destroy(fixture->events);
    fd_close(&fixture->test_end);
    fd_close(&fixture->snapshot_end);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_finish)

static void await_snapshot(Fixture *fixture)
{
    char begun = 0;
    read_exactly(fixture->test_end, &begun, 1);
}

static void answer(Fixture *fixture, int number)
{
    assert_true(fd_write_all(fixture->test_end, &number, sizeof number));
}

static void announce(Fixture *fixture, int number)
{
    events_announce(fixture->events, json_pack("{s:i}", "n", number));
}

static Fd join(void)
{
    static const char handshake[] =
        "GET /events HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SOCKET};
    Fd client = socket(AF_UNIX, SOCK_STREAM, 0);
    be_patient(client);
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    assert_true(fd_write_all(client, handshake, sizeof handshake - 1));
    g_autoptr(GString) head = g_string_new(NULL);
    while (!g_str_has_suffix(head->str, "\r\n\r\n")) {
        char next = 0;
        read_exactly(client, &next, 1);
        g_string_append_c(head, next);
    }
    return client;
}

/* The number in the next message, or CLOSED. */
static int64_t receive(Fd client)
{
    uint8_t head[2] = {0};
    char text[UINT8_MAX] = "";
    read_exactly(client, head, sizeof head);
    read_exactly(client, text, head[1]);
    g_autoptr(json_t) message = json_loadb(text, head[1], 0, NULL);
    return head[0] == OPCODE_CLOSE ? CLOSED : json_get_int(message, "n");
}

static Fd join_at_once(Fixture *fixture)
{
    Fd client = join();
    await_snapshot(fixture);
    answer(fixture, 1000);
    assert_int_equal(receive(client), 1000);
    return client;
}

static void test_a_slow_snapshot_stalls_nobody_and_loses_nothing(void **state G_GNUC_UNUSED)
{
    g_auto(Fixture) fixture;
    fixture_init(&fixture);
    g_auto(Fd) old = join_at_once(&fixture);

    g_auto(Fd) waiting = join();
    await_snapshot(&fixture);
    for (int i = 1; i <= 50; i++) {
        announce(&fixture, i);
        assert_int_equal(receive(old), i);
    }
    answer(&fixture, 2000);
    announce(&fixture, 51);
    assert_int_equal(receive(waiting), 2000);
    for (int i = 1; i <= 51; i++) {
        assert_int_equal(receive(waiting), i);
    }
    assert_int_equal(receive(old), 51);
}

static void test_no_client_gets_a_snapshot_begun_before_it_came(void **state G_GNUC_UNUSED)
{
    g_auto(Fixture) fixture;
    fixture_init(&fixture);
    g_auto(Fd) first = join();
    await_snapshot(&fixture);
    announce(&fixture, 1);
    g_auto(Fd) second = join();
    answer(&fixture, 1000);
    await_snapshot(&fixture);
    announce(&fixture, 2);
    answer(&fixture, 2000);

    assert_int_equal(receive(first), 1000);
    assert_int_equal(receive(first), 1);
    assert_int_equal(receive(first), 2);
    assert_int_equal(receive(second), 2000);
    assert_int_equal(receive(second), 2);
}

static void test_a_failed_snapshot_turns_away_only_its_client(void **state G_GNUC_UNUSED)
{
    g_auto(Fixture) fixture;
    fixture_init(&fixture);
    g_auto(Fd) old = join_at_once(&fixture);
    g_auto(Fd) refused = join();
    await_snapshot(&fixture);
    announce(&fixture, 1);
    answer(&fixture, FAILURE);
    assert_int_equal(receive(refused), CLOSED);
    announce(&fixture, 2);
    assert_int_equal(receive(old), 1);
    assert_int_equal(receive(old), 2);
}

static void test_a_client_may_leave_before_its_snapshot(void **state G_GNUC_UNUSED)
{
    g_auto(Fixture) fixture;
    fixture_init(&fixture);
    Fd gone = join();
    await_snapshot(&fixture);
    fd_close(&gone);
    g_auto(Fd) next = join();
    answer(&fixture, 1000);
    answer(&fixture, 2000);
    assert_int_equal(receive(next), 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(test_a_slow_snapshot_stalls_nobody_and_loses_nothing),
        TEST_IN_FOLDER(test_no_client_gets_a_snapshot_begun_before_it_came),
        TEST_IN_FOLDER(test_a_failed_snapshot_turns_away_only_its_client),
        TEST_IN_FOLDER(test_a_client_may_leave_before_its_snapshot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
