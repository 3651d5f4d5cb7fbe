/* Streamed replies, read by a real client from a real server. */
#include <curl/curl.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/limits.h"
#include "net/http.h"
#include "tests/unit/base/folder.h"

#define SOCKET "api.sock"
#define FILE_NAME "report"
#define NEVER INT64_MAX
#define POLL_US 1000

struct Services {
    int64_t pieces;
    int64_t fails_at;
    _Atomic int64_t made;
    atomic_int destroyed;
};

typedef struct {
    CURLcode result;
    long status;
    curl_off_t announced_size;
    GString *body;
    size_t bytes_max;       /* The client goes away past this. */
    void (*on_first)(void); /* Runs when the first bytes have come. */
} Download;

static void append_piece(GString *text, int64_t number)
{
    for (int64_t i = 0; i < PRODUCER_PIECE_BYTES + number; i++) {
        g_string_append_c(text, (char)(i * number));
    }
}

static bool next_piece(void *data, GString *piece, Error **error)
{
    Services *plan = data;
    if (plan->made == plan->fails_at) {
        return error_set(error, ERROR_CONFLICT, "planned", "None.", "It failed.");
    }
    if (plan->made < plan->pieces) {
        append_piece(piece, plan->made++);
    }
    return true;
}

static void count_destruction(void *data)
{
    Services *plan = data;
    plan->destroyed++;
}

static bool get_pieces(Services *plan, Request *request, Error **error)
{
    Producer producer = {.next = next_piece, .destroy = count_destruction, .data = plan};
    return request_reply_stream(request, "application/octet-stream", "a.bin", producer, error);
}

static bool get_file(Services *plan G_GNUC_UNUSED, Request *request, Error **error)
{
    return request_reply_fd(request, "application/octet-stream", NULL,
                            open(FILE_NAME, O_RDONLY | O_CLOEXEC), error);
}

static size_t receive(char *bytes, size_t size, size_t count, void *data)
{
    Download *download = data;
    if (download->body->len == 0 && download->on_first != NULL) {
        download->on_first();
    }
    g_string_append_len(download->body, bytes, (gssize)(size * count));
    return download->bytes_max == 0 || download->body->len <= download->bytes_max ? size * count
                                                                                  : 0;
}

static void download_finish(Download *download)
{
    g_string_free(download->body, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Download, download_finish)

static void fetch(Services *plan, const char *url, Download *download)
{
    static const Route routes[] = {
        {.method = "GET", .pattern = "pieces", .handle = get_pieces},
        {.method = "GET", .pattern = "file", .handle = get_file},
        {0},
    };
    static const Route *const tables[] = {routes, NULL};
    Router router = {.tables = tables, .services = plan};
    Http *http = http_create(SOCKET, HTTP_FROM_MOUNT, &router, NULL);
    assert_non_null(http);

    download->body = g_string_new(NULL);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, SOCKET);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, download);
    download->result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &download->status);
    curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &download->announced_size);
    curl_easy_cleanup(curl);
    /* The producer must go with its client, not only with the server. */
    while (plan != NULL && plan->destroyed == 0) {
        g_usleep(POLL_US);
    }
    http_destroy(http);
    assert_true(plan == NULL || plan->destroyed == 1);
}

static GString *pieces_joined(int64_t count)
{
    GString *joined = g_string_new(NULL);
    for (int64_t i = 0; i < count; i++) {
        append_piece(joined, i);
    }
    return joined;
}

static void test_pieces_arrive_whole(void **state G_GNUC_UNUSED)
{
    const int64_t counts[] = {0, 1, 40};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_auto(Download) download = {0};
        fetch(&(Services){.pieces = counts[i], .fails_at = NEVER}, "http://x/pieces", &download);
        g_autoptr(GString) expected = pieces_joined(counts[i]);
        assert_int_equal(download.result, CURLE_OK);
        assert_true(g_string_equal(download.body, expected));
    }
}

static void test_a_failure_of_the_first_piece_is_an_error_reply(void **state G_GNUC_UNUSED)
{
    g_auto(Download) download = {0};
    fetch(&(Services){.pieces = NEVER, .fails_at = 0}, "http://x/pieces", &download);
    assert_int_equal(download.status, ERROR_CONFLICT);
    assert_non_null(strstr(download.body->str, "planned"));
}

static void test_a_later_failure_cannot_look_whole(void **state G_GNUC_UNUSED)
{
    g_auto(Download) download = {0};
    fetch(&(Services){.pieces = NEVER, .fails_at = 3}, "http://x/pieces", &download);
    assert_int_equal(download.result, CURLE_PARTIAL_FILE);
}

static void test_a_client_that_leaves_ends_an_endless_stream(void **state G_GNUC_UNUSED)
{
    Services plan = {.pieces = NEVER, .fails_at = NEVER};
    g_auto(Download) download = {.bytes_max = 1};
    fetch(&plan, "http://x/pieces", &download);
    assert_int_equal(download.result, CURLE_WRITE_ERROR);
    assert_true(plan.made * PRODUCER_PIECE_BYTES < 16 * MIB);
}

static void test_a_file_arrives_with_its_size(void **state G_GNUC_UNUSED)
{
    for (int64_t count = 0; count < 4; count++) {
        g_autoptr(GString) content = pieces_joined(count);
        assert_true(g_file_set_contents(FILE_NAME, content->str, (gssize)content->len, NULL));
        g_auto(Download) download = {0};
        fetch(NULL, "http://x/file", &download);
        assert_int_equal(download.result, CURLE_OK);
        assert_int_equal(download.announced_size, content->len);
        assert_true(g_string_equal(download.body, content));
    }
}

static void empty_the_file(void)
{
    assert_int_equal(truncate(FILE_NAME, 0), 0);
}

static void test_a_file_that_shrinks_cannot_look_whole(void **state G_GNUC_UNUSED)
{
    assert_true(g_file_set_contents(FILE_NAME, "", 0, NULL));
    assert_int_equal(truncate(FILE_NAME, 256 * MIB), 0);
    g_auto(Download) download = {.on_first = empty_the_file};
    fetch(NULL, "http://x/file", &download);
    assert_int_equal(download.result, CURLE_PARTIAL_FILE);
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(test_pieces_arrive_whole),
        TEST_IN_FOLDER(test_a_failure_of_the_first_piece_is_an_error_reply),
        TEST_IN_FOLDER(test_a_later_failure_cannot_look_whole),
        TEST_IN_FOLDER(test_a_client_that_leaves_ends_an_endless_stream),
        TEST_IN_FOLDER(test_a_file_arrives_with_its_size),
        TEST_IN_FOLDER(test_a_file_that_shrinks_cannot_look_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
