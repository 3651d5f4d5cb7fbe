/* What a file is, from its first bytes: names and extensions often mislead. */
#pragma once

#include <sys/stat.h>

#include "tools/tool.h"

typedef enum {
    FORMAT_NONE,
    FORMAT_NSYS_REPORT, /* .nsys-rep and .qdrep */
    FORMAT_NSYS_STREAM, /* .qdstrm */
    FORMAT_NSYS_EXPORT, /* .sqlite */
    FORMAT_NCU_REPORT,  /* .ncu-rep and .ncu-repz */
} FileFormat;

/* The format of `file`, whose status it also fills in. FORMAT_NONE with the reason
 * "empty_report", "truncated_report", "not_a_report" or the file system's own. */
FileFormat identify_file(const char *file, struct stat *status, Error **error);

ToolKind identify_tool(FileFormat format);

/* Sets the error for a file that ends too soon. Always false. */
bool identify_fail_truncated(const char *file, Error **error);
