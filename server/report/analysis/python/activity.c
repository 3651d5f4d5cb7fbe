#include "report/analysis/python/activity.h"

#include "base/clock.h"
#include "report/analysis/python/own_lines.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"

/* Most recordings do not say why a thread left its core. Outside any OS call, it is taken to have
 * been pushed off unless it stays away this long; less, if OS calls were not traced. */
#define AWAY_NS (250 * NS_PER_MS)
#define AWAY_UNTRACED_NS (20 * NS_PER_MS)
/* Python awaits the GIL in timed waits of 5 ms, which a busy machine stretches. */
#define GIL_WAIT_MAX_NS (100 * NS_PER_MS)

/* A rival for the GIL has this much of a thread's CPU time. */
#define RIVAL_SHARE 0.05

#define WORKERS_PATHS                                                                              \
    "/(multiprocessing|concurrent/futures|joblib|pexpect|ptyprocess)/|"                            \
    "-packages/(distributed|dask|ray)/|/(subprocess|dataloader|_process_posix|magics/"             \
    "script)\\.py$"
#define PIPE_PATHS "/(multiprocessing|pexpect|ptyprocess)/|/subprocess\\.py$"
#define NETWORK_PATHS "/(socket|ssl|http/client)\\.py$|/(urllib3|httpcore)/"

/* What the libraries inside the user's line, or its own text, say. */
enum {
    HINT_READ = 1 << 0, /* The others are known. */
    HINT_IMPORT = 1 << 1,
    HINT_WORKERS = 1 << 2,
    HINT_PIPE = 1 << 3,
    HINT_NETWORK = 1 << 4,
    HINT_EVENT_LOOP = 1 << 5,
    HINT_LOCK = 1 << 6,
    HINT_BLOCKS = 1 << 7, /* The innermost function does little but wait. */
    HINT_SLEEP = 1 << 8,
};

static const struct {
    unsigned int hint;
    bool only_innermost;
    const char *path;
    const char *function;
} frame_hints[] = {
    {HINT_IMPORT, false, "^<frozen importlib\\._bootstrap", ""},
    {HINT_IMPORT, false, "(?<!__main__)\\.py$", "^<module>$"},
    {HINT_WORKERS, false, WORKERS_PATHS, ""},
    {HINT_WORKERS, false, "/threading\\.py$", "^join$"},
    {HINT_PIPE, true, PIPE_PATHS, ""},
    {HINT_NETWORK, true, NETWORK_PATHS, ""},
    {HINT_EVENT_LOOP, false, "", "^_run_once$"},
    {HINT_LOCK, true, "/(threading|queue)\\.py$", ""},
    {HINT_BLOCKS, true, "/(threading|selectors|socket|subprocess|connection|popen_fork)\\.py$",
     "^(wait|join|_wait_for_tstate_lock|select|poll|accept|readinto|_try_wait|_recv)$"},
};

struct ActivityReader {
    const Subject *subject;
    bool traces_os;
    const Thread *thread; /* The one last asked about, of which the next two tell. */
    bool is_scheduled;
    bool has_rival;
    GRegex *patterns[G_N_ELEMENTS(frame_hints)][2];
    uint16_t *frame_hints[2]; /* By whether the frame is the innermost, and by its id. */
    uint16_t *site_hints;
    GHashTable *line_hints;
    uint8_t *calls;      /* By name: the activity plus one, or zero. */
    uint32_t guesses[4]; /* Where the last search of each of a thread's runs ended. */
};

const char *activity_words(Activity activity)
{
    static const char *const words[ACTIVITY_COUNT] = {
        [DOING_COMPUTE] = "computing",
        [DOING_IMPORT] = "importing modules",
        [DOING_CUDA_CALL] = "calling CUDA",
        [DOING_FILES] = "reading or writing files",
        [DOING_NETWORK] = "waiting for the network",
        [DOING_GIL] = "waiting for the GIL",
        [DOING_GPU_WAIT] = "waiting for the GPU",
        [DOING_SLEEP] = "sleeping",
        [DOING_AWAIT] = "waiting in an await",
        [DOING_LOCK] = "waiting for a lock, a queue or an event",
        [DOING_WORKERS] = "waiting for workers",
        [DOING_NATIVE_WAIT] = "waiting inside native code",
        [DOING_OTHER_WAIT] = "waiting",
    };
    return words[activity];
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

Activity os_call_activity(const char *name)
{
    static const struct {
        const char *pattern;
        Activity activity;
    } calls[] = {
        {"^(recv|send(to|m?msg)?$|connect|accept|getaddrinfo|gethostby)", DOING_NETWORK},
        {"^[pf]?(read|write)|^f?(open(at)?|close)(64)?$|sync|stat(at|x)?(64)?$|^(fflush|fgets|"
         "fputs|"
         "creat|rename|unlink|mkdir|f?truncate|sendfile|flock|lockf)",
         DOING_FILES},
        {"^(wait(pid|id|3|4)?|system|popen|pclose|v?fork(pty)?|posix_spawnp?)$", DOING_WORKERS},
        {"sleep$", DOING_SLEEP},
        {"^sem_.*wait$", DOING_LOCK},
        {"^pthread_cond_timedwait$", DOING_GIL},
        {"^futex|^pthread_.*(wait|[_dr]lock|join)$", DOING_NATIVE_WAIT},
        {"^(p?poll|p?select|epoll_p?wait|pause|sig.*wait)", DOING_OTHER_WAIT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        if (matches(calls[i].pattern, name)) {
            return calls[i].activity;
        }
    }
    return DOING_COMPUTE;
}

ActivityReader *activity_reader_create(const Subject *subject)
{
    const NsysIndex *index = subject->nsys;
    ActivityReader *reader = g_new0(ActivityReader, 1);
    reader->subject = subject;
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        reader->traces_os |= index_thread(index, i)->os_runtime.count > 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(frame_hints); i++) {
        reader->patterns[i][0] = g_regex_new(frame_hints[i].path, G_REGEX_RAW, 0, NULL);
        reader->patterns[i][1] = g_regex_new(frame_hints[i].function, G_REGEX_RAW, 0, NULL);
    }
    reader->frame_hints[false] = g_new0(uint16_t, index_count(index, SECTION_FRAMES));
    reader->frame_hints[true] = g_new0(uint16_t, index_count(index, SECTION_FRAMES));
    reader->site_hints = g_new0(uint16_t, index_count(index, SECTION_CALL_SITES));
    reader->line_hints = g_hash_table_new(NULL, NULL);
    reader->calls = g_new0(uint8_t, index_count(index, SECTION_NAMES));
    return reader;
}

void activity_reader_destroy(ActivityReader *reader)
{
    for (size_t i = 0; i < G_N_ELEMENTS(frame_hints); i++) {
        g_regex_unref(reader->patterns[i][0]);
        g_regex_unref(reader->patterns[i][1]);
    }
    g_free(reader->frame_hints[false]);
    g_free(reader->frame_hints[true]);
    g_free(reader->site_hints);
    g_hash_table_unref(reader->line_hints);
    g_free(reader->calls);
    g_free(reader);
}

static unsigned int hints_of_frame(ActivityReader *reader, uint32_t id, bool is_innermost)
{
    const NsysIndex *index = reader->subject->nsys;
    const Frame *frame = index_frame(index, id);
    uint16_t *hints = &reader->frame_hints[is_innermost][id];
    for (size_t i = 0; !(*hints & HINT_READ) && i < G_N_ELEMENTS(frame_hints); i++) {
        if ((is_innermost || !frame_hints[i].only_innermost) &&
            g_regex_match(reader->patterns[i][0], index_text(index, frame->path), 0, NULL) &&
            g_regex_match(reader->patterns[i][1], index_text(index, frame->function), 0, NULL)) {
            *hints |= frame_hints[i].hint;
        }
    }
    *hints |= HINT_READ;
    return *hints;
}

/* A built-in function has no frame, so only the line's text tells of it. */
static unsigned int hints_of_line(ActivityReader *reader, uint32_t label)
{
    unsigned int hints =
        GPOINTER_TO_UINT(g_hash_table_lookup(reader->line_hints, GUINT_TO_POINTER(label)));
    if (hints == 0) {
        g_autoptr(Pool) pool = pool_create();
        const char *source = own_line(pool, reader->subject, label).source;
        hints = HINT_READ;
        hints |= source && matches("\\bsleep\\(", source) ? HINT_SLEEP : 0;
        hints |= source && matches("\\w\\.std(out|err)\\b(?<!sys\\.std...)|popen\\(", source)
                     ? HINT_PIPE
                     : 0;
        g_hash_table_insert(reader->line_hints, GUINT_TO_POINTER(label), GUINT_TO_POINTER(hints));
    }
    return hints;
}

static unsigned int hints_of_site(ActivityReader *reader, uint32_t innermost, uint32_t label)
{
    const NsysIndex *index = reader->subject->nsys;
    if (innermost == NO_ID) {
        return 0;
    }
    uint16_t *hints = &reader->site_hints[innermost];
    if (*hints == 0) {
        uint32_t own = own_site(index, innermost);
        *hints = own == innermost ? hints_of_line(reader, label) : HINT_READ;
        for (uint32_t site = innermost; site != own; site = call_site_caller(index, site)) {
            uint32_t frame = call_site_frame(index, site);
            *hints |= frame == NO_ID ? 0 : hints_of_frame(reader, frame, site == innermost);
        }
    }
    return *hints;
}

static Activity activity_of_call(ActivityReader *reader, uint32_t event)
{
    const NsysIndex *index = reader->subject->nsys;
    uint32_t name = event_name(index, event);
    if (reader->calls[name] == 0) {
        const char *text = index_text(index, index_name(index, name)->text);
        Activity activity = os_call_activity(text);
        if (name_kind(index, name) == KIND_CUDA_API) {
            activity = matches("Synchronize|Memcpy", text) ? DOING_GPU_WAIT : DOING_CUDA_CALL;
        }
        reader->calls[name] = (uint8_t)(activity + 1);
    }
    return reader->calls[name] - 1;
}

/* The first event of a run that starts after a time. */
static uint32_t seek_past(const NsysIndex *index, Run run, int64_t time_ns, uint32_t *guess)
{
    uint32_t next = run_seek(index, run, time_ns + 1, *guess);
    *guess = next - run.first;
    return next;
}

static uint32_t event_at(const NsysIndex *index, Run run, int64_t time_ns, uint32_t *guess)
{
    uint32_t next = seek_past(index, run, time_ns, guess);
    return next > run.first && event_end(index, next - 1) > time_ns ? next - 1 : NO_ID;
}

/* Handing over the GIL also takes a mutex and an untimed wait, between the timed ones. */
static Activity judge_native_wait(ActivityReader *reader, Run calls, uint32_t call)
{
    const NsysIndex *index = reader->subject->nsys;
    uint32_t first = call - MIN(call - calls.first, 2);
    for (uint32_t near = first; near < MIN(call + 3, run_end(calls)); near++) {
        if (activity_of_call(reader, near) == DOING_GIL &&
            event_duration(index, call) <= GIL_WAIT_MAX_NS) {
            return DOING_GIL;
        }
    }
    return DOING_NATIVE_WAIT;
}

/* For what a thread waits, where `seen` is all that its OS call says. */
static Activity refine_wait(Activity seen, unsigned int hints)
{
    if (hints & HINT_PIPE ||
        (hints & HINT_WORKERS && seen != DOING_FILES && seen != DOING_NETWORK)) {
        return DOING_WORKERS;
    }
    if (hints & HINT_NETWORK) {
        return DOING_NETWORK;
    }
    if (seen != DOING_OTHER_WAIT) {
        return seen;
    }
    if (hints & HINT_EVENT_LOOP) {
        return DOING_AWAIT;
    }
    if (hints & HINT_LOCK) {
        return DOING_LOCK;
    }
    return hints & HINT_SLEEP ? DOING_SLEEP : seen;
}

bool thread_is_scheduled(const NsysIndex *index, const Thread *thread)
{
    /* One that ran with no switch at all looks like one that never ran, but for its samples. */
    if (thread->on_cpu.count > 0 || thread->samples.count > 0) {
        return thread->on_cpu.count > 0;
    }
    /* nsys records none for a child that was started before the capture. */
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        if (index_thread(index, i)->pid == thread->pid &&
            index_thread(index, i)->on_cpu.count > 0) {
            return true;
        }
    }
    return false;
}

/* Whether a thread waits, although no recorded call says so. */
static bool waits_unseen(ActivityReader *reader, const Thread *thread, int64_t time_ns,
                         unsigned int hints)
{
    const NsysIndex *index = reader->subject->nsys;
    bool is_likely = hints & (HINT_BLOCKS | HINT_SLEEP);
    if (!reader->is_scheduled) {
        return is_likely;
    }
    Run run = thread->on_cpu;
    uint32_t next = seek_past(index, run, time_ns, &reader->guesses[2]);
    int64_t left_ns = next > run.first ? event_end(index, next - 1) : -TIME_MAX_NS;
    int64_t back_ns = next < run_end(run) ? event_start(index, next) : TIME_MAX_NS;
    if (left_ns > time_ns) {
        return false;
    }
    if (index->overview.recording.has_thread_states) {
        return event_at(index, thread->runnable, time_ns, &reader->guesses[3]) == NO_ID;
    }
    return is_likely || back_ns - left_ns >= (reader->traces_os ? AWAY_NS : AWAY_UNTRACED_NS);
}

static void turn_to(ActivityReader *reader, const Thread *thread)
{
    const NsysIndex *index = reader->subject->nsys;
    reader->thread = thread;
    reader->is_scheduled = thread_is_scheduled(index, thread);
    reader->has_rival = false;
    double least_ns = RIVAL_SHARE * (double)run_total(index, thread->on_cpu);
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *other = index_thread(index, i);
        reader->has_rival |= other != thread && other->pid == thread->pid &&
                             other->python_samples.count > 0 &&
                             (double)run_total(index, other->on_cpu) >= least_ns;
    }
}

Activity activity_at(ActivityReader *reader, const Thread *thread, int64_t time_ns, uint32_t site,
                     uint32_t label)
{
    const NsysIndex *index = reader->subject->nsys;
    if (reader->thread != thread) {
        turn_to(reader, thread);
    }
    unsigned int hints = hints_of_site(reader, site, label);
    if (hints & HINT_IMPORT) {
        return DOING_IMPORT;
    }
    uint32_t call = event_at(index, thread->cuda_api, time_ns, &reader->guesses[0]);
    if (call != NO_ID) {
        return activity_of_call(reader, call);
    }
    call = event_at(index, thread->os_runtime, time_ns, &reader->guesses[1]);
    if (call == NO_ID) {
        bool waits = waits_unseen(reader, thread, time_ns, hints);
        return waits ? refine_wait(DOING_OTHER_WAIT, hints) : DOING_COMPUTE;
    }
    Activity seen = activity_of_call(reader, call);
    if (seen == DOING_GIL || seen == DOING_NATIVE_WAIT) {
        seen = judge_native_wait(reader, thread->os_runtime, call);
    }
    /* nsys's sampler takes the GIL too, and a thread that waits only for that is computing. */
    if (seen == DOING_GIL && !reader->has_rival) {
        return DOING_COMPUTE;
    }
    return seen == DOING_COMPUTE || seen == DOING_GIL ? seen : refine_wait(seen, hints);
}
