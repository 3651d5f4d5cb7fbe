/* Reads the GPU's work: kernels, copies, fills and graphs. */
#include "report/import/nsys/readers.h"
#include "report/short_names.h"

#define KERNEL_TABLE "CUPTI_ACTIVITY_KIND_KERNEL"
#define COPY_TABLE "CUPTI_ACTIVITY_KIND_MEMCPY"
#define FILL_TABLE "CUPTI_ACTIVITY_KIND_MEMSET"
#define GRAPH_TABLE "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"

#define COMMON_COLUMNS "start end globalPid deviceId streamId correlationId "
enum {
    START,
    END,
    PROCESS,
    DEVICE,
    STREAM,
    CORRELATION,
    OWN_COLUMNS
};
#define OWN_COLUMNS_MAX 11

/* Makes the label for the values of a table's own columns. */
typedef uint32_t (*Labeller)(Draft *draft, Memo *names, const int64_t *values);

typedef struct {
    Draft *draft;
    Labeller make_label;
    size_t own_count;
    Memo *labels; /* By those values. */
    Memo *names;  /* The labeller's own. */
} WorkReader;

static uint32_t as_count(int64_t value)
{
    return (uint32_t)CLAMP(value, 0, INT32_MAX);
}

static uint32_t label_kernel(Draft *draft, Memo *names, const int64_t *values)
{
    uint32_t *name = memo_slot(names, &values[0], sizeof values[0]);
    if (*name == NO_ID) {
        *name = draft_name(draft, KIND_KERNEL, draft_string(draft, values[0]), NULL, false);
        TextId symbol = draft_text(draft, export_db_string(draft->db, values[10]));
        g_array_index(draft->sections[SECTION_NAMES], Name, *name).symbol = symbol;
    }
    Detail detail = {.kernel = {.registers = as_count(values[7]),
                                .shared_bytes = as_count(values[8]) + as_count(values[9])}};
    for (size_t axis = 0; axis < 3; axis++) {
        detail.kernel.grid[axis] = as_count(values[1 + axis]);
        detail.kernel.block[axis] = as_count(values[4 + axis]);
    }
    return draft_label(draft, *name, &detail);
}

static uint32_t label_memory(Draft *draft, uint32_t name, int64_t bytes, int64_t from, int64_t to,
                             uint32_t operation, int64_t cause)
{
    Detail detail = {0};
    detail.memory.bytes = CLAMP(bytes, 0, TIME_MAX_NS);
    detail.memory.from = from < 0 ? NO_ID : as_count(from);
    detail.memory.to = to < 0 ? NO_ID : as_count(to);
    detail.memory.operation = operation;
    detail.memory.cause = as_count(cause);
    return draft_label(draft, name, &detail);
}

static uint32_t label_copy(Draft *draft, Memo *names G_GNUC_UNUSED, const int64_t *values)
{
    /* By CUPTI's copy kind. */
    static const char *const operations[] = {
        "Unknown",
        "Host-to-Device",
        "Device-to-Host",
        "Host-to-Array",
        "Array-to-Host",
        "Array-to-Array",
        "Array-to-Device",
        "Device-to-Array",
        "Device-to-Device",
        "Host-to-Host",
        "Peer-to-Peer",
        "Unified Host-to-Device",
        "Unified Device-to-Host",
        "Unified Device-to-Device",
    };
    uint32_t operation = (uint64_t)values[0] < G_N_ELEMENTS(operations) ? (uint32_t)values[0] : 0;
    g_autofree char *text = g_strdup_printf("[CUDA memcpy %s]", operations[operation]);
    uint32_t name = draft_name(draft, KIND_COPY, text, NULL, false);
    return label_memory(draft, name, values[1], values[2], values[3], operation, values[4]);
}

static uint32_t label_fill(Draft *draft, Memo *names G_GNUC_UNUSED, const int64_t *values)
{
    uint32_t name = draft_name(draft, KIND_FILL, "[CUDA memset]", NULL, false);
    return label_memory(draft, name, values[0], -1, values[1], 0, 0);
}

static uint32_t label_graph(Draft *draft, Memo *names G_GNUC_UNUSED, const int64_t *values)
{
    g_autofree char *text = g_strdup_printf("[CUDA graph %" G_GINT64_FORMAT "]", MAX(values[0], 0));
    return draft_label(draft, draft_name(draft, KIND_GRAPH, text, NULL, false), NULL);
}

static void visit_work(void *data, const Value *row)
{
    WorkReader *reader = data;
    Draft *draft = reader->draft;
    Span span = {.link = (uint32_t)value_int(row[CORRELATION], NO_ID)};
    if (!draft_times(draft, row[START], row[END], &span)) {
        return;
    }
    int64_t values[OWN_COLUMNS_MAX] = {0};
    for (size_t i = 0; i < reader->own_count; i++) {
        values[i] = value_int(row[OWN_COLUMNS + i], -1);
    }
    uint32_t *label = memo_slot(reader->labels, values, reader->own_count * sizeof values[0]);
    if (*label == NO_ID) {
        *label = reader->make_label(draft, reader->names, values);
    }
    span.label = *label;
    DraftStream *stream = draft_stream(draft, value_int(row[PROCESS], 0), value_int(row[DEVICE], 0),
                                       value_int(row[STREAM], 0));
    draft_add(draft, stream->work, span);
}

static void read_work(Draft *draft, const char *table, const char *own_columns, Labeller make_label)
{
    g_auto(GStrv) own = g_strsplit(own_columns, " ", OWN_COLUMNS_MAX);
    g_autoptr(Memo) labels = memo_create();
    g_autoptr(Memo) names = memo_create();
    WorkReader reader = {draft, make_label, g_strv_length(own), labels, names};
    g_autofree char *columns = g_strconcat(COMMON_COLUMNS, own_columns, NULL);
    draft_scan(draft, table, columns, visit_work, &reader);
}

static void shorten_kernel_names(Draft *draft)
{
    GArray *names = draft->sections[SECTION_NAMES];
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        const Name *name = &g_array_index(names, Name, i);
        if (name->kind == KIND_KERNEL) {
            g_ptr_array_add(texts, (char *)draft_text_at(draft, name->text));
        }
    }
    g_auto(GStrv) short_texts = short_names((const char *const *)texts->pdata, texts->len);
    for (guint i = 0, kernel = 0; i < names->len; i++) {
        Name *name = &g_array_index(names, Name, i);
        if (name->kind == KIND_KERNEL) {
            name->short_text = draft_text(draft, short_texts[kernel++]);
        }
    }
}

static void read_gpu_work(Draft *draft)
{
    read_work(draft, KERNEL_TABLE,
              "demangledName gridX gridY gridZ blockX blockY blockZ registersPerThread "
              "staticSharedMemory dynamicSharedMemory mangledName",
              label_kernel);
    shorten_kernel_names(draft);
    read_work(draft, COPY_TABLE, "copyKind bytes srcKind dstKind migrationCause", label_copy);
    read_work(draft, FILL_TABLE, "bytes memKind", label_fill);
    read_work(draft, GRAPH_TABLE, "graphId", label_graph);
}

const Reader gpu_work_reader = {
    STAGE_EVENTS, KERNEL_TABLE " " COPY_TABLE " " FILL_TABLE " " GRAPH_TABLE, NULL, read_gpu_work};
