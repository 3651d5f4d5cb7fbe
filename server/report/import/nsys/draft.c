#include "report/import/nsys/draft.h"

#include <string.h>

#include "base/clock.h"
#include "base/limits.h"

/* The longest names of template kernels have a few thousand characters. */
#define TEXT_BYTES_MAX (64 * KIB)
/* Text ids have 32 bits. */
#define ALL_TEXTS_BYTES_MAX (2 * GIB)
/* Names are joined to others, so a small export could otherwise ask for gigabytes of them. */
#define ALL_TEXTS_BYTES_BASE (32 * MIB)
#define ALL_TEXTS_BYTES_PER_BYTE 16
/* Events do stick out of a recording, but never by a day. */
#define TIME_MARGIN_NS (86400 * NS_PER_S)

static void track_destroy(void *track)
{
    if (track) {
        g_array_unref(track);
    }
}

static void thread_destroy(void *data)
{
    DraftThread *thread = data;
    for (LaneKind lane = 0; lane < LANE_KIND_COUNT; lane++) {
        track_destroy(thread->events[lane]);
    }
    track_destroy(thread->on_cpu);
    track_destroy(thread->runnable);
    track_destroy(thread->samples);
    track_destroy(thread->python_samples);
    track_destroy(thread->backtraces);
    g_free(thread);
}

static void stream_destroy(void *data)
{
    DraftStream *stream = data;
    g_clear_pointer(&stream->work, g_array_unref);
    g_free(stream);
}

static void faults_destroy(void *data)
{
    track_destroy(((DraftFaults *)data)->faults);
    g_free(data);
}

void draft_init(Draft *draft, ExportDb *db, const ReportSource *source)
{
    *draft = (Draft){
        .db = db,
        .source = source,
        .cells = spans_create(),
        .threads = g_ptr_array_new_with_free_func(thread_destroy),
        .streams = g_ptr_array_new_with_free_func(stream_destroy),
        .faults = g_ptr_array_new_with_free_func(faults_destroy),
        .counters = g_ptr_array_new_with_free_func(track_destroy),
        .processes = g_array_new(FALSE, FALSE, sizeof(DraftProcess)),
        .group_owners = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .thread_ids = memo_create(),
        .stream_ids = memo_create(),
        .process_ids = memo_create(),
        .text_ids = memo_create(),
        .name_ids = memo_create(),
        .frame_ids = memo_create(),
        .call_site_ids = memo_create(),
        .own_threads = memo_create(),
        .machine_devices = memo_create(),
        .recording.host = NO_ID,
        .recording.unknown_schema = NO_ID,
        .recording.unread_tables = NO_ID,
        .recording.sample_period_ns = NS_PER_MS,
    };
    for (SectionId id = 0; id < SECTION_PACKS; id++) {
        draft->sections[id] = g_array_new(FALSE, FALSE, (guint)section_item_size(id));
    }
    for (ColumnId id = 0; id < COLUMN_ID_COUNT; id++) {
        column_builder_init(&draft->columns[id]);
    }
    /* Text 0 and name 0 are the blanks that stand in for ids out of range. */
    draft_name(draft, KIND_MARK, "", NULL, false);
}

void draft_finish(Draft *draft)
{
    g_clear_pointer(&draft->cells, g_array_unref);
    g_ptr_array_unref(draft->threads);
    g_ptr_array_unref(draft->streams);
    g_ptr_array_unref(draft->faults);
    g_ptr_array_unref(draft->counters);
    g_array_unref(draft->processes);
    g_free(draft->links);
    for (ColumnId id = 0; id < COLUMN_ID_COUNT; id++) {
        column_builder_finish(&draft->columns[id]);
    }
    g_array_unref(draft->group_owners);
    Memo *memos[] = {draft->thread_ids,    draft->stream_ids,  draft->process_ids,
                     draft->text_ids,      draft->name_ids,    draft->frame_ids,
                     draft->call_site_ids, draft->own_threads, draft->machine_devices};
    for (size_t i = 0; i < G_N_ELEMENTS(memos); i++) {
        memo_destroy(memos[i]);
    }
    for (SectionId id = 0; id < SECTION_PACKS; id++) {
        g_array_unref(draft->sections[id]);
    }
}

void draft_publish(Draft *draft)
{
    NsysIndex *index = &draft->index;
    for (SectionId id = 0; id < SECTION_PACKS; id++) {
        index->sections[id] = (Section){draft->sections[id]->data, draft->sections[id]->len};
    }
    for (ColumnId id = 0; id < COLUMN_ID_COUNT; id++) {
        Column column = index->columns[id] = column_builder_view(&draft->columns[id]);
        index->sections[SECTION_PACKS + id] =
            (Section){column.packs, draft->columns[id].packs->len};
        index->sections[SECTION_WORDS + id] = (Section){column.words, column.word_count};
        index->overview.column_counts[id] = column.count;
    }
}

void draft_scan(Draft *draft, const char *table, const char *columns, RowVisitor visit, void *data)
{
    /* nsys would not be asked to export any other. */
    g_assert(g_strv_contains((const char *const *)draft->named_tables, table));
    export_db_scan(draft->db, table, columns, visit, data);
}

static bool check_room_for_texts(Draft *draft)
{
    int64_t room = ALL_TEXTS_BYTES_BASE + (ALL_TEXTS_BYTES_PER_BYTE * export_db_bytes(draft->db));
    room = MIN(room, ALL_TEXTS_BYTES_MAX);
    return draft->sections[SECTION_TEXTS]->len < room ||
           error_set(export_db_failure(draft->db), ERROR_TOO_LARGE, "too_many_names",
                     "Give NVTX ranges fewer or shorter names, or capture a shorter run.",
                     "The report's names take more than %" G_GINT64_FORMAT " MiB.", room / MIB);
}

static TextId store_text(Draft *draft, const char *text, size_t bytes_max)
{
    if (!text) {
        return NO_ID;
    }
    if (!check_room_for_texts(draft)) {
        return 0;
    }
    GArray *texts = draft->sections[SECTION_TEXTS];
    size_t size = strnlen(text, bytes_max);
    draft->losses[LOSS_LONG_TEXT] += text[size] != '\0';
    uint32_t *id = memo_slot(draft->text_ids, text, size);
    if (*id == NO_ID) {
        g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);
        *id = texts->len;
        g_array_append_vals(texts, valid, (guint)strlen(valid) + 1);
    }
    return *id;
}

TextId draft_text(Draft *draft, const char *text)
{
    return store_text(draft, text, TEXT_BYTES_MAX);
}

TextId draft_source_text(Draft *draft, const char *text)
{
    return store_text(draft, text, LIMIT_CELL_SOURCES_BYTES);
}

const char *draft_text_at(const Draft *draft, TextId id)
{
    return id == NO_ID ? "" : draft->sections[SECTION_TEXTS]->data + id;
}

uint32_t draft_name(Draft *draft, EventKind kind, const char *text, const char *short_text,
                    bool start_end)
{
    Name name = {
        .text = draft_text(draft, text), .symbol = NO_ID, .kind = kind, .start_end = start_end};
    uint32_t *id = memo_pair(draft->name_ids, name.text, (2 * kind) + start_end);
    if (*id == NO_ID) {
        name.short_text = short_text ? draft_text(draft, short_text) : name.text;
        *id = draft->sections[SECTION_NAMES]->len;
        g_array_append_val(draft->sections[SECTION_NAMES], name);
    }
    return *id;
}

uint32_t draft_label(Draft *draft, uint32_t name, const Detail *detail)
{
    Label label = {name, detail ? draft->sections[SECTION_DETAILS]->len : NO_ID};
    if (detail) {
        g_array_append_vals(draft->sections[SECTION_DETAILS], detail, 1);
    }
    g_array_append_val(draft->sections[SECTION_LABELS], label);
    return draft->sections[SECTION_LABELS]->len - 1;
}

uint32_t draft_frame(Draft *draft, const Frame *frame)
{
    uint32_t *id = memo_slot(draft->frame_ids, frame, sizeof *frame);
    if (*id == NO_ID) {
        *id = draft->sections[SECTION_FRAMES]->len;
        g_array_append_vals(draft->sections[SECTION_FRAMES], frame, 1);
    }
    return *id;
}

uint32_t draft_call_site(Draft *draft, uint32_t caller, uint32_t frame)
{
    uint32_t *id = memo_pair(draft->call_site_ids, caller, frame);
    if (*id == NO_ID) {
        CallSite site = {caller, frame};
        *id = draft->sections[SECTION_CALL_SITES]->len;
        g_array_append_val(draft->sections[SECTION_CALL_SITES], site);
    }
    return *id;
}

const char *draft_string(Draft *draft, int64_t id)
{
    const char *text = export_db_string(draft->db, id);
    draft->losses[LOSS_NO_NAME] += !text;
    return text ? text : "(unnamed)";
}

uint32_t draft_process(Draft *draft, int64_t global_id)
{
    uint64_t key = (uint64_t)global_id >> ID_FIELD_BITS;
    uint32_t *position = memo_slot(draft->process_ids, &key, sizeof key);
    if (*position == NO_ID) {
        DraftProcess process = {key & ID_FIELD_MASK, NO_ID, NO_ID};
        *position = draft->processes->len;
        g_array_append_val(draft->processes, process);
    }
    return *position;
}

static DraftThread *thread_create(int64_t id, uint32_t process)
{
    DraftThread *thread = g_new(DraftThread, 1);
    *thread = (DraftThread){
        .id = id,
        .process = process,
        .name = NO_ID,
        .on_cpu = spans_create(),
        .runnable = spans_create(),
        .samples = spans_create(),
        .python_samples = spans_create(),
        .backtraces = spans_create(),
    };
    for (LaneKind lane = LANE_FIRST_OF_THREAD; lane < LANE_KIND_COUNT; lane++) {
        thread->events[lane] = spans_create();
    }
    return thread;
}

DraftThread *draft_thread(Draft *draft, Value global_id)
{
    int64_t id = value_int(global_id, 0);
    if (draft->last_thread && draft->last_thread->id == id) {
        return draft->last_thread;
    }
    uint32_t *position = memo_pair(draft->thread_ids, id, 0);
    if (*position == NO_ID) {
        if (draft_is_own_thread(draft, global_id)) {
            return NULL;
        }
        *position = draft->threads->len;
        g_ptr_array_add(draft->threads, thread_create(id, draft_process(draft, id)));
    }
    draft->last_thread = draft->threads->pdata[*position];
    return draft->last_thread;
}

DraftStream *draft_stream(Draft *draft, int64_t global_id, int64_t device, int64_t stream)
{
    int64_t *key = draft->last_stream_key;
    if (draft->last_stream && key[0] == global_id && key[1] == device && key[2] == stream) {
        return draft->last_stream;
    }
    memcpy(key, (int64_t[]){global_id, device, stream}, sizeof draft->last_stream_key);
    uint32_t *position = memo_slot(draft->stream_ids, key, sizeof draft->last_stream_key);
    if (*position == NO_ID) {
        DraftStream *made = g_new(DraftStream, 1);
        *made = (DraftStream){device, stream, draft_process(draft, global_id),
                              NO_ID,  device, spans_create()};
        *position = draft->streams->len;
        g_ptr_array_add(draft->streams, made);
    }
    draft->last_stream = draft->streams->pdata[*position];
    return draft->last_stream;
}

/* An exported time as report time. False if it is no time that this report could hold. */
static bool read_time(const Draft *draft, Value value, int64_t *time_ns)
{
    const Recording *recording = &draft->recording;
    *time_ns = value_int(value, INT64_MIN);
    if (*time_ns > TIME_MAX_NS) {
        *time_ns -= recording->epoch_ns; /* Exported with --ts-normalize. */
    }
    int64_t latest_ns =
        recording->duration_ns ? recording->duration_ns + TIME_MARGIN_NS : INT64_MAX;
    return *time_ns >= -TIME_MARGIN_NS && *time_ns <= MIN(latest_ns, TIME_MAX_NS);
}

bool draft_exported_times(Draft *draft, Value start, Value end, Span *span)
{
    if (!read_time(draft, start, &span->start_ns)) {
        draft->losses[LOSS_BAD_TIME]++;
        return false;
    }
    if (!read_time(draft, end, &span->end_ns) || span->end_ns < span->start_ns) {
        draft->losses[LOSS_BAD_END]++;
        span->end_ns = span->start_ns;
    }
    return true;
}

bool draft_check_count(Draft *draft, int64_t event_count)
{
    return event_count <= LIMIT_REPORT_EVENTS ||
           error_set(export_db_failure(draft->db), ERROR_TOO_LARGE, "too_many_events",
                     "Capture a shorter run, or export a part of it with `nsys export --times`.",
                     "The report has more than %" G_GINT64_FORMAT " million events.",
                     LIMIT_REPORT_EVENTS / 1000000);
}

void draft_add(Draft *draft, GArray *track, Span span)
{
    if (!draft_check_count(draft, ++draft->event_count)) {
        return;
    }
    draft->last_end_ns = MAX(draft->last_end_ns, span.end_ns);
    spans_add(track, span);
}
