/* Decides what of a report's texts may leave its owner. Every text of an export passes through it.
 *
 * The analysis runs on the whole report, code included, so that an export says what the viewer
 * says. Only the words are changed. */
#pragma once

#include "report/analysis/subject.h"

typedef struct Censor Censor;

/* For the texts of `count` reports, any of which a text may quote. It lives in `pool`. */
const Censor *censor_create(Pool *pool, const Subject *const *subjects, size_t count,
                            bool with_source);

bool censor_allows_source(const Censor *censor);

/* A copy in valid UTF-8 without environment values, command lines and the tool's own messages,
 * and without lines of code unless those are allowed. NULL gives "". */
char *censor_text(const Censor *censor, const char *text);

/* The name of a thread or a process if a well-known program gave it, or else `otherwise`. Any other
 * may be made of a command line, and is cut too short to tell. */
const char *censor_owner(const char *name, const char *otherwise);

/* The same for the label of a group of lanes, "name (id)", and censor_text for other groups. */
char *censor_group(const Censor *censor, const NsysIndex *index, uint32_t group);

/* A path without its folders. Points into `path`. */
const char *censor_path(const char *path);
