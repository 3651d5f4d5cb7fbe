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

static void thread_destroy(void *data)
{
    DraftThread *thread = data;
    for (Track track = 0; track < TRACK_COUNT; track++) {
        g_clear_pointer(&thread->tracks[track], g_array_unref);
    }
    g_free(thread);
}

static void stream_destroy(void *data)
{
    DraftStream *stream = data;
    g_clear_pointer(&stream->work, g_array_unref);
    g_free(stream);
}

void draft_init(Draft *draft, ExportDb *db, const ReportSource *source)
{
    *draft = (Draft){
        .db = db,
        .source = source,
        .cells = spans_create(),
        .threads = g_ptr_array_new_with_free_func(thread_destroy),
        .streams = g_ptr_array_new_with_free_func(stream_destroy),
        .processes = g_array_new(FALSE, FALSE, sizeof(DraftProcess)),
        .group_owners = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .thread_ids = memo_create(),
        .stream_ids = memo_create(),
        .process_ids = memo_create(),
        .text_ids = memo_create(),
        .name_ids = memo_create(),
        .recording.sample_period_ns = NS_PER_MS,
    };
    for (SectionId id = 0; id < SECTION_COUNT; id++) {
        draft->sections[id] = g_array_new(FALSE, FALSE, (guint)section_item_size(id));
    }
    /* Text 0 and name 0 are the blanks that stand in for ids out of range. */
    draft_name(draft, KIND_MARK, "", NULL, false);
}

void draft_finish(Draft *draft)
{
    g_clear_pointer(&draft->cells, g_array_unref);
    g_ptr_array_unref(draft->threads);
    g_ptr_array_unref(draft->streams);
    g_array_unref(draft->processes);
    g_array_unref(draft->group_owners);
    Memo *memos[] = {draft->thread_ids, draft->stream_ids, draft->process_ids, draft->text_ids,
                     draft->name_ids};
    for (size_t i = 0; i < G_N_ELEMENTS(memos); i++) {
        g_hash_table_unref(memos[i]);
    }
    for (SectionId id = 0; id < SECTION_COUNT; id++) {
        g_array_unref(draft->sections[id]);
    }
}

void draft_publish(Draft *draft)
{
    for (SectionId id = 0; id < SECTION_COUNT; id++) {
        draft->index.sections[id] = (Section){draft->sections[id]->data, draft->sections[id]->len};
    }
}

void draft_set_section(Draft *draft, SectionId id, GArray *items)
{
    g_array_unref(draft->sections[id]);
    draft->sections[id] = items;
    draft_publish(draft);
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
    Name name = {.text = draft_text(draft, text), .kind = kind, .start_end = start_end};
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
        DraftProcess process = {key & ID_FIELD_MASK, NO_ID};
        *position = draft->processes->len;
        g_array_append_val(draft->processes, process);
    }
    return *position;
}

DraftThread *draft_thread(Draft *draft, int64_t global_id)
{
    if (draft->last_thread && draft->last_thread->id == global_id) {
        return draft->last_thread;
    }
    uint32_t *position = memo_slot(draft->thread_ids, &global_id, sizeof global_id);
    if (*position == NO_ID) {
        DraftThread *thread = g_new(DraftThread, 1);
        *thread = (DraftThread){global_id, draft_process(draft, global_id), NO_ID, {NULL}};
        for (Track track = 0; track < TRACK_COUNT; track++) {
            thread->tracks[track] = spans_create();
        }
        *position = draft->threads->len;
        g_ptr_array_add(draft->threads, thread);
    }
    draft->last_thread = draft->threads->pdata[*position];
    return draft->last_thread;
}

DraftStream *draft_stream(Draft *draft, int64_t global_id, int64_t device, int64_t stream)
{
    int64_t key[] = {global_id, device, stream};
    uint32_t *position = memo_slot(draft->stream_ids, key, sizeof key);
    if (*position == NO_ID) {
        DraftStream *made = g_new(DraftStream, 1);
        *made =
            (DraftStream){device, stream, draft_process(draft, global_id), NO_ID, spans_create()};
        *position = draft->streams->len;
        g_ptr_array_add(draft->streams, made);
    }
    return draft->streams->pdata[*position];
}

bool draft_time(const Draft *draft, sqlite3_value *value, int64_t *time_ns)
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

bool draft_times(Draft *draft, sqlite3_value *start, sqlite3_value *end, Span *span)
{
    if (!draft_time(draft, start, &span->start_ns)) {
        draft->losses[LOSS_BAD_TIME]++;
        return false;
    }
    if (!draft_time(draft, end, &span->end_ns) || span->end_ns < span->start_ns) {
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
