#include "report/index/column.h"

static size_t packs_for(size_t count)
{
    return (count / PACK_SIZE) + (count % PACK_SIZE > 0);
}

bool column_is_sound(const Column *column, size_t pack_count)
{
    return column->word_count > 0 && pack_count == packs_for(column->count);
}

void column_read(const Column *column, size_t first, size_t count, int64_t *numbers)
{
    /* Copies, which the compiler knows that the writes below cannot change. */
    const Column own = *column;
    for (size_t end = first + count; first < end;) {
        const Pack pack = own.packs[first / PACK_SIZE];
        size_t from = first % PACK_SIZE;
        size_t to = MIN(PACK_SIZE, from + (end - first));
        for (size_t nth = from; nth < to; nth++) {
            *numbers++ = column_unpack(&own, &pack, nth);
        }
        first += to - from;
    }
}

void column_builder_init(ColumnBuilder *builder)
{
    *builder = (ColumnBuilder){.packs = g_array_new(FALSE, FALSE, sizeof(Pack)),
                               .words = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    g_array_append_vals(builder->words, &(uint64_t){0}, 1);
}

void column_builder_finish(ColumnBuilder *builder)
{
    g_clear_pointer(&builder->packs, g_array_unref);
    g_clear_pointer(&builder->words, g_array_unref);
}

static Pack measure_pack(const int64_t *numbers, size_t count)
{
    int64_t least = numbers[0];
    int64_t most = numbers[0];
    for (size_t i = 1; i < count; i++) {
        least = MIN(least, numbers[i]);
        most = MAX(most, numbers[i]);
    }
    int unused_bits = most > least ? __builtin_clzll((uint64_t)(most - least)) : WORD_BITS;
    return (Pack){.base = least, .bits = (uint32_t)(WORD_BITS - unused_bits)};
}

/* Fills `pack.bits` words, and one more with zeros. */
static void write_pack(Pack pack, const int64_t *numbers, size_t count, uint64_t *words)
{
    memset(words, 0, (pack.bits + 1) * sizeof *words);
    char *next = (char *)words;
    uint64_t held = 0;
    unsigned int held_bits = 0;
    for (size_t i = 0; i < count; i++) {
        held |= (uint64_t)(numbers[i] - pack.base) << held_bits;
        held_bits += pack.bits;
        memcpy(next, &held, sizeof held);
        next += held_bits / CHAR_BIT;
        held >>= held_bits / CHAR_BIT * CHAR_BIT;
        held_bits %= CHAR_BIT;
    }
}

/* Writes the last pack, over what an earlier call may have written of it. */
static void store_last_pack(ColumnBuilder *builder)
{
    size_t position = packs_for(builder->count) - 1;
    size_t count = builder->count - (position * PACK_SIZE);
    g_array_set_size(builder->packs, (guint)position + 1);
    Pack *pack = &g_array_index(builder->packs, Pack, position);
    *pack = measure_pack(builder->last_pack, count);
    pack->word = position > 0 ? pack[-1].word + pack[-1].bits : 0;
    g_array_set_size(builder->words, pack->word + pack->bits + 1);
    write_pack(*pack, builder->last_pack, count,
               &g_array_index(builder->words, uint64_t, pack->word));
}

Column column_builder_view(ColumnBuilder *builder)
{
    if (builder->count > 0) {
        store_last_pack(builder);
    }
    return (Column){(const Pack *)builder->packs->data, (const uint64_t *)builder->words->data,
                    builder->words->len, builder->count};
}
