/* The input is an index of an Nsight Systems report. seed_index.c writes a sound one. */
#include "fuzz.h"
#include "tests/unit/nsys/every_query.h"

#define WINDOW_BYTES 32
#define RESIZE_ONE_IN 16

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);

/* An index of the wrong length never opens, so most changes are made in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    if (size <= WINDOW_BYTES || size > size_max || seed % RESIZE_ONE_IN == 0) {
        return LLVMFuzzerMutate(data, size, size_max);
    }
    size_t offset = (seed / RESIZE_ONE_IN) % (size - WINDOW_BYTES + 1);
    LLVMFuzzerMutate(data + offset, WINDOW_BYTES, WINDOW_BYTES);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Error) error = NULL;
    g_autoptr(NsysIndex) index = nsys_open_memory(data, size, &error);
    fuzz_check_outcome(index != NULL, error);
    if (index != NULL) {
        nsys_verify(index, NULL);
        run_every_query(index);
    }
    return 0;
}
