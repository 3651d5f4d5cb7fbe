/* A stable merge sort that is quick on input that is mostly in order, as recorded events are, and
 * touches scratch memory only for what is out of place. qsort does neither. It is inlined, so that
 * each caller gets one for its own type. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef bool (*Precedes)(const void *a, const void *b);

/* Merges the sorted bytes [items, middle) and [middle, end). */
__attribute__((always_inline)) static inline void sort_merge(const char *items, char *middle,
                                                             const char *end, size_t size,
                                                             Precedes precedes, char *scratch)
{
    char *out = middle;
    while (out > items && precedes(middle, out - size)) {
        out -= size;
    }
    const char *left = memcpy(scratch, out, (size_t)(middle - out));
    const char *left_end = left + (middle - out);
    for (const char *right = middle; left < left_end; out += size) {
        if (right < end && precedes(right, left)) {
            memcpy(out, right, size);
            right += size;
        } else {
            memcpy(out, left, size);
            left += size;
        }
    }
}

__attribute__((always_inline)) static inline void sort_items(void *items, size_t count, size_t size,
                                                             Precedes precedes)
{
    char *bytes = items;
    size_t sorted = 1;
    while (sorted < count && !precedes(bytes + (sorted * size), bytes + ((sorted - 1) * size))) {
        sorted++;
    }
    if (sorted >= count) {
        return;
    }
    char *scratch = g_malloc_n(count, size);
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t first = sorted - (sorted % (2 * width)); first + width < count;
             first += 2 * width) {
            char *middle = bytes + ((first + width) * size);
            if (precedes(middle, middle - size)) {
                sort_merge(bytes + (first * size), middle,
                           bytes + (MIN(first + (2 * width), count) * size), size, precedes,
                           scratch);
            }
        }
    }
    g_free(scratch);
}
