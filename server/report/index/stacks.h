/* Call stacks. A sample names a call site: its innermost frame, with the site of its caller. */
#pragma once

#include "report/index/index.h"

/* The call site of one of a Thread's `samples` or `python_samples`; NO_ID if it has no stack. */
uint32_t sample_call_site(const NsysIndex *index, uint32_t sample);

/* The site of the caller, which has a lower id; NO_ID for the outermost. */
uint32_t call_site_caller(const NsysIndex *index, uint32_t site);

/* The site's frame. Equal frames have one id. */
uint32_t call_site_frame(const NsysIndex *index, uint32_t site);

/* A blank for an id out of range. */
const Frame *index_frame(const NsysIndex *index, size_t frame);

/* The user's own files that any frame of any Python stack is in, as Python named them. NULL if
 * there are no Python samples, or if some could not be read. */
GStrv nsys_sampled_files(const NsysIndex *index);
