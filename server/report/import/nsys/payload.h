/* Reads Python stacks from the blobs of NVTX_EVENTS, by the layout that the export's schema tables
 * give. Those are as untrusted as the blobs. */
#pragma once

#include <glib.h>

#include "report/import/nsys/value.h"

/* The name of the samples' NVTX domain and of their schema, and the key of their JSON. */
#define PYTHON_SAMPLE_KEY "Python Periodic Sampling"
/* What --python-backtrace=cuda records of a CUDA call. Its layout is that of a sample. */
#define PYTHON_BACKTRACE_KEY "Python Backtrace on CUDA"

#define PAYLOAD_SCHEMAS_TABLE "NVTX_PAYLOAD_SCHEMAS"
#define PAYLOAD_SCHEMAS_COLUMNS "domainId schemaId name payloadSize"
#define PAYLOAD_ENTRIES_TABLE "NVTX_PAYLOAD_SCHEMA_ENTRIES"
#define PAYLOAD_ENTRIES_COLUMNS "domainId schemaId idx flags type name arrayOrUnionDetail offset"

typedef struct PayloadSchemas PayloadSchemas;

PayloadSchemas *payload_schemas_create(void);
void payload_schemas_destroy(PayloadSchemas *schemas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PayloadSchemas, payload_schemas_destroy)

/* RowVisitors, with the PayloadSchemas as their data, for the columns above. Schemas come first. */
void payload_visit_schema(void *data, const Value *row);
void payload_visit_entry(void *data, const Value *row);

typedef struct {
    int64_t function; /* An id of StringIds, like the next. */
    int64_t file;
    int64_t line;
} PayloadFrame;

/* Replaces the PayloadFrames in `frames` with the blob's, the innermost first. False if it is no
 * Python sample, or does not fit its schema. */
bool payload_read_stack(PayloadSchemas *schemas, const void *blob, size_t size, GArray *frames);

/* Whether such a blob is the backtrace of a CUDA call, rather than a periodic sample. */
bool payload_is_backtrace(PayloadSchemas *schemas, const void *blob, size_t size);
