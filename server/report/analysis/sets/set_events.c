#include "report/analysis/sets/set_events.h"

#include "report/format.h"
#include "report/shape.h"

/* An id is a member's position, then an event's id in its index. A collective that is no event
 * there, as one of gloo, has a rank's position plus this, and then its own among the arrivals. */
#define ID_BITS 32
#define FIRST_OF_ARRIVALS (INT64_C(1) << 16)

static int64_t make_id(int64_t owner, uint32_t item)
{
    return (owner << ID_BITS) | item;
}

static void bring_in(const SetLanes *lanes, uint32_t member, EventRef *event)
{
    event->id = make_id(member, (uint32_t)event->id);
    event->lane = MAX(set_lane_of(lanes, member, event->lane), 0);
    event->span = window_shift(event->span, job_member(lanes->job, member)->offset_ns);
}

static void add_fact(Pool *pool, EventDetails *details, const char *label, const char *value)
{
    g_array_append_vals(details->details, &(EventFact){label, pool_text(pool, value)}, 1);
}

static void describe_arrival(Pool *pool, const Job *job, const Arrival *arrival,
                             EventDetails *details)
{
    if (arrival->collective != NO_ID) {
        const Collective *collective = job_collective(job, arrival->collective);
        add_fact(pool, details, "Waiting", format_ns(arrival->wait_ns).text);
        add_fact(pool, details, "Transfer",
                 format_ns(window_length(arrival->span) - arrival->wait_ns).text);
        add_fact(pool, details, "Last to come",
                 pool_printf(pool, "Rank %d", (int)job_rank(job, collective->last)->number));
    }
}

static EventDetails *describe_event(Pool *pool, const SetLanes *lanes, uint32_t member,
                                    uint32_t event, Error **error)
{
    const Job *job = lanes->job;
    EventDetails *details =
        event_details(pool, job_member(job, member)->subject.nsys, event, error);
    if (details == NULL) {
        return NULL;
    }
    bring_in(lanes, member, &details->event);
    for (guint i = 0; i < details->links->len; i++) {
        bring_in(lanes, member, list_item(details->links, i));
    }
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        for (guint k = 0; rank->member == member && k < rank->arrivals->len; k++) {
            if (rank_arrival(rank, k)->event == event) {
                describe_arrival(pool, job, rank_arrival(rank, k), details);
            }
        }
    }
    return details;
}

static EventDetails *describe_call(Pool *pool, const SetLanes *lanes, uint32_t rank, uint32_t call)
{
    const Job *job = lanes->job;
    const Arrival *arrival = rank_arrival(job_rank(job, rank), call);
    const char *name = arrival->collective != NO_ID ? job_collective(job, arrival->collective)->name
                                                    : job_kind(job, arrival->kind)->name;
    EventDetails *details = pool_new(pool, EventDetails);
    *details = (EventDetails){
        {make_id(FIRST_OF_ARRIVALS + rank, call), lanes->folded[rank],
         event_kind_word(KIND_LIBRARY), name, name, arrival->span},
        pool_list(pool, sizeof(EventFact)),
        pool_list(pool, sizeof(EventRef)),
    };
    describe_arrival(pool, job, arrival, details);
    return details;
}

EventDetails *set_event_details(Pool *pool, const SetLanes *lanes, int64_t id, Error **error)
{
    const Job *job = lanes->job;
    int64_t owner = id >= 0 ? id >> ID_BITS : INT64_MAX;
    int64_t rank = owner - FIRST_OF_ARRIVALS;
    uint32_t item = (uint32_t)id;
    if (owner < job->members->len && job_member(job, (size_t)owner)->subject.nsys != NULL) {
        return describe_event(pool, lanes, (uint32_t)owner, item, error);
    }
    if (rank >= 0 && rank < job->ranks->len && item < job_rank(job, (size_t)rank)->arrivals->len) {
        return describe_call(pool, lanes, (uint32_t)rank, item);
    }
    error_set(error, ERROR_NOT_FOUND, "event_not_found",
              "Pick an event from the timeline or from a search.", "The set has no such event.");
    return NULL;
}

static int64_t longest_call_at(const Job *job, uint32_t position, ReportWindow window)
{
    const Rank *rank = job_rank(job, position);
    int64_t id = -1;
    int64_t longest_ns = -1;
    for (uint32_t i = 0; i < rank->arrivals->len; i++) {
        const Arrival *arrival = rank_arrival(rank, i);
        if (window_meets(window, arrival->span) && window_length(arrival->span) > longest_ns) {
            longest_ns = window_length(arrival->span);
            id = arrival->event != NO_ID ? make_id(rank->member, arrival->event)
                                         : make_id(FIRST_OF_ARRIVALS + position, i);
        }
    }
    return id;
}

int64_t set_event_longest_at(const SetLanes *lanes, int64_t lane, ReportWindow window)
{
    if (lane < 0 || lane >= lanes->origins->len) {
        return -1;
    }
    const Job *job = lanes->job;
    LaneOrigin origin = g_array_index(lanes->origins, LaneOrigin, lane);
    if (origin.lane == NO_ID) {
        return longest_call_at(job, origin.rank, window);
    }
    const Rank *rank = job_rank(job, origin.rank);
    int64_t event =
        event_longest_at(rank_index(job, rank), origin.lane, rank_window(job, rank, window));
    return event >= 0 ? make_id(rank->member, (uint32_t)event) : -1;
}

/* Where a search stands: before the events of `member` that start at `time_ns`, or at one. */
typedef struct {
    int64_t time_ns;
    int64_t member;
    int64_t event;
} Cursor;

static Cursor place_cursor(const Job *job, const Search *search)
{
    int64_t owner = search->from_event >= 0 ? search->from_event >> ID_BITS : INT64_MAX;
    const Member *member = owner < job->members->len ? job_member(job, (size_t)owner) : NULL;
    uint32_t event = (uint32_t)search->from_event;
    if (member == NULL || member->subject.nsys == NULL ||
        event >= index_event_count(member->subject.nsys)) {
        return (Cursor){CLAMP(search->from_ns, -4 * TIME_MAX_NS, 4 * TIME_MAX_NS), 0, -1};
    }
    return (Cursor){event_start(member->subject.nsys, event) + member->offset_ns, owner, event};
}

/* One member's next match, and whether it had to wrap around for that. */
typedef struct {
    SearchResult result;
    bool has_wrapped;
} Candidate;

static Candidate search_member(Pool *pool, const SetLanes *lanes, uint32_t position, Search search,
                               Cursor cursor, ReportWindow window)
{
    const Member *member = job_member(lanes->job, position);
    search.from_event = position == cursor.member ? cursor.event : -1;
    search.from_ns = cursor.time_ns - member->offset_ns + (position < cursor.member);
    Candidate found = {search_events(pool, member->subject.nsys, &search,
                                     window_shift(window, -member->offset_ns)),
                       false};
    if (found.result.event != NULL) {
        EventRef *event = pool_new(pool, EventRef);
        *event = *found.result.event;
        int order = compare_numbers(event->span.start_ns, search.from_ns);
        order = order != 0 ? order : compare_numbers(event->id, search.from_event);
        found.has_wrapped = search.backward ? order >= 0 : order <= 0;
        bring_in(lanes, position, event);
        found.result.event = event;
    }
    return found;
}

static bool comes_first(const Candidate *a, const Candidate *b, bool backward)
{
    if (b->result.event == NULL || a->has_wrapped != b->has_wrapped) {
        return b->result.event == NULL || b->has_wrapped;
    }
    int order = compare_numbers(a->result.event->span.start_ns, b->result.event->span.start_ns);
    return backward ? order >= 0 : order < 0;
}

SearchResult set_search_events(Pool *pool, const SetLanes *lanes, const Search *search,
                               ReportWindow window)
{
    const Cursor cursor = place_cursor(lanes->job, search);
    Candidate best = {0};
    int64_t count = 0;
    int64_t passed = 0; /* The matches before the cursor. */
    for (uint32_t i = 0; i < lanes->job->members->len; i++) {
        if (job_member(lanes->job, i)->subject.nsys == NULL) {
            continue;
        }
        Candidate found = search_member(pool, lanes, i, *search, cursor, window);
        if (found.result.event == NULL) {
            continue;
        }
        count += found.result.count;
        if (found.has_wrapped) {
            passed += search->backward ? 0 : found.result.count;
        } else {
            passed += found.result.position - !search->backward;
        }
        best = comes_first(&found, &best, search->backward) ? found : best;
    }
    if (count == 0) {
        return (SearchResult){.position = NO_NUMBER};
    }
    int64_t position = passed + !search->backward;
    if (best.has_wrapped) {
        position = search->backward ? count : 1;
    }
    return (SearchResult){count, position, best.result.event};
}
