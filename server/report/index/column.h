/* A packed column of numbers, any one of which is read in constant time. Each pack of PACK_SIZE
 * numbers stores its smallest, and then each one's excess over that in as few bits as the largest
 * needs. Damaged bytes give wrong numbers, and never a read out of bounds. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PACK_SIZE 64
#define WORD_BITS 64

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef struct {
    int64_t base;
    uint32_t word; /* Where its bits start. They fill as many words as each number has bits. */
    uint32_t bits;
} Pack;

typedef struct {
    const Pack *packs;
    const uint64_t *words; /* One more than the packs use, so that any number is one load. */
    size_t word_count;
    size_t count;
} Column;

/* Whether its arrays are large enough for its count. */
bool column_is_sound(const Column *column, size_t pack_count);

static inline const char *column_address(const Column *column, const Pack *pack, size_t bit)
{
    size_t byte = ((size_t)pack->word * sizeof(uint64_t)) + (bit / CHAR_BIT);
    return (const char *)column->words + MIN(byte, (column->word_count - 1) * sizeof(uint64_t));
}

/* The `nth` number of a pack. */
static inline int64_t column_unpack(const Column *column, const Pack *pack, size_t nth)
{
    unsigned int bits = pack->bits % WORD_BITS;
    uint64_t word = 0;
    memcpy(&word, column_address(column, pack, nth * bits), sizeof word);
    uint64_t excess = (word >> (nth * bits % CHAR_BIT)) & ((UINT64_C(1) << bits) - 1);
    return (int64_t)((uint64_t)pack->base + excess);
}

/* `position` must be below the count. */
static inline int64_t column_get(const Column *column, size_t position)
{
    return column_unpack(column, &column->packs[position / PACK_SIZE], position % PACK_SIZE);
}

/* Starts loading a number. `position` may be past the end. Unless this is inlined at once, GCC
 * takes it to have no effect and drops the call. */
__attribute__((always_inline)) static inline void column_prefetch(const Column *column,
                                                                  size_t position)
{
    if (position < column->count) {
        const Pack *pack = &column->packs[position / PACK_SIZE];
        __builtin_prefetch(column_address(column, pack, position % PACK_SIZE * pack->bits));
    }
}

/* Copies `count` numbers from `first` on, which is quicker than getting each. */
void column_read(const Column *column, size_t first, size_t count, int64_t *numbers);

typedef struct {
    GArray *packs;
    GArray *words;
    size_t count;
    int64_t last_pack[PACK_SIZE];
} ColumnBuilder;

void column_builder_init(ColumnBuilder *builder);
void column_builder_finish(ColumnBuilder *builder);

/* The numbers so far, valid until the next is added. */
Column column_builder_view(ColumnBuilder *builder);

/* `number` must lie within 2^55 of zero. */
static inline void column_builder_add(ColumnBuilder *builder, int64_t number)
{
    builder->last_pack[builder->count++ % PACK_SIZE] = number;
    if (builder->count % PACK_SIZE == 0) {
        column_builder_view(builder);
    }
}
