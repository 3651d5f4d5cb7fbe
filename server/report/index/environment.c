#include "report/index/environment.h"

#include "report/index/hash.h"

#define PIECE_BYTES 16
#define SHA256_BYTES 32

/* Too short to give the bytes away, and long enough to spare most texts a digest. */
static uint32_t head_of(const char *text)
{
    return (uint16_t)hash_bytes(text, ENVIRONMENT_VALUE_BYTES_MIN);
}

static uint64_t digest_of(const char *text, size_t length)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint64_t words[SHA256_BYTES / sizeof(uint64_t)];
    size_t size = sizeof words;
    g_checksum_update(checksum, (const guchar *)text, (gssize)length);
    g_checksum_get_digest(checksum, (guint8 *)words, &size);
    return words[0];
}

void environment_digest(GArray *digests, const char *value, size_t length)
{
    size_t piece = MIN(length, PIECE_BYTES);
    for (size_t done = 0; length >= ENVIRONMENT_VALUE_BYTES_MIN && done < length; done += piece) {
        const char *start = value + MIN(done, length - piece);
        EnvironmentDigest digest = {head_of(start), (uint32_t)piece, digest_of(start, piece)};
        g_array_append_val(digests, digest);
    }
}

static int compare_digests(const void *left, const void *right)
{
    const EnvironmentDigest *a = left;
    const EnvironmentDigest *b = right;
    return a->head != b->head ? compare_numbers(a->head, b->head) : memcmp(a, b, sizeof *a);
}

void environment_sort(GArray *digests)
{
    g_array_sort(digests, compare_digests);
    EnvironmentDigest *items = (EnvironmentDigest *)digests->data;
    guint kept = 0;
    for (guint i = 0; i < digests->len; i++) {
        if (kept == 0 || compare_digests(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
        }
    }
    g_array_set_size(digests, kept);
}

size_t environment_match(const GArray *digests, const char *text, size_t length)
{
    if (length < ENVIRONMENT_VALUE_BYTES_MIN || digests->len == 0) {
        return 0;
    }
    const EnvironmentDigest *items = (const EnvironmentDigest *)digests->data;
    uint32_t head = head_of(text);
    size_t first = 0;
    for (size_t end = digests->len; first < end;) {
        size_t middle = first + ((end - first) / 2);
        if (items[middle].head < head) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    /* Many values begin alike, and each length needs one digest. */
    uint64_t of_length[PIECE_BYTES + 1] = {0};
    size_t longest = 0;
    for (size_t i = first; i < digests->len && items[i].head == head; i++) {
        size_t size = items[i].length;
        if (size > longest && size <= MIN(length, PIECE_BYTES)) {
            of_length[size] = of_length[size] != 0 ? of_length[size] : digest_of(text, size);
            longest = of_length[size] == items[i].digest ? size : longest;
        }
    }
    return longest;
}
