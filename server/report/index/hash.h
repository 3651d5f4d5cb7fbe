/* A fast hash for maps and checksums. Indexes store it, so it is part of their formats. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);
