/* Telling whether a text quotes a value of the environment that a report recorded. The index keeps
 * no such value, only digests: of a short one whole, and of a long one piece by piece, so that it
 * is also known when it has been cut. */
#pragma once

#include "report/index/index.h"

/* Shorter values, such as "1", "true" or "root", are in any text by chance. */
#define ENVIRONMENT_VALUE_BYTES_MIN 8

/* Appends the EnvironmentDigests of one value. */
void environment_digest(GArray *digests, const char *value, size_t length);

/* Puts digests in the order that environment_match needs, each once. */
void environment_sort(GArray *digests);

/* The length of the longest value, or piece of one, with which `text` begins; or zero. */
size_t environment_match(const GArray *digests, const char *text, size_t length);
