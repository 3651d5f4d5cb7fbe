#include "report/sets/report_set.h"

#include "base/workers.h"
#include "report/analysis/ranks/job.h"

/* An import uses several cores for a part of its time, and the cache lets only a few run. */
#define OPENERS_MAX 4

typedef struct {
    char *file;
    char *state; /* From report_describe_files. */
    Report *report;
    Error *failure;
} Opened;

struct ReportSet {
    Pool *pool;
    size_t count;
    Opened *opened;
    const char *name;
    const SetLanes *lanes;
    GMutex summarizing; /* Guards the pool and the summary, once the set is open. */
    const SetSummary *summary;
};

typedef struct {
    ReportSet *set;
    SetFileOpener *open;
    void *data;
    int next;
} Opening;

static void set_clear(void *data)
{
    ReportSet *set = data;
    pool_destroy(set->pool);
    for (size_t i = 0; i < set->count; i++) {
        g_free(set->opened[i].file);
        g_free(set->opened[i].state);
        report_close(set->opened[i].report);
        g_clear_pointer(&set->opened[i].failure, error_destroy);
    }
    g_free(set->opened);
    g_mutex_clear(&set->summarizing);
}

static void open_files(void *data)
{
    Opening *opening = data;
    for (size_t i = 0; (i = (size_t)g_atomic_int_add(&opening->next, 1)) < opening->set->count;) {
        Opened *opened = &opening->set->opened[i];
        opened->state = report_describe_files(opened->file);
        opened->report = opening->open(opening->data, i, &opened->failure);
    }
}

static bool is_fault_of_file(const Error *failure)
{
    return failure->kind != ERROR_UNAVAILABLE && failure->kind != ERROR_NO_SPACE &&
           !g_str_equal(failure->reason, "cancelled");
}

static bool check_opened(const ReportSet *set, Error **error)
{
    bool any = false;
    for (size_t i = 0; i < set->count; i++) {
        const Opened *opened = &set->opened[i];
        if (opened->report == NULL && !is_fault_of_file(opened->failure)) {
            return error_propagate(error, opened->failure);
        }
        if (opened->report != NULL && report_tool(opened->report) != TOOL_NSYS) {
            g_autofree char *name = g_path_get_basename(opened->file);
            return error_set(error, ERROR_UNPROCESSABLE, "wrong_tool",
                             "Leave it out, and open it by itself.",
                             "%s is a %s report, which has no timeline to share with other ranks.",
                             name, tool_title(report_tool(opened->report)));
        }
        any |= opened->report != NULL;
    }
    return any || error_propagate(error, set->opened[0].failure);
}

static GArray *list_members(const ReportSet *set, const SetFile *files)
{
    GArray *members = pool_list(set->pool, sizeof(Member));
    for (size_t i = 0; i < set->count; i++) {
        const Report *report = set->opened[i].report;
        Member member = {
            .name = pool_keep(set->pool, g_path_get_basename(files[i].file), g_free),
            .reference = pool_text(set->pool, files[i].reference),
        };
        if (report != NULL) {
            member.subject = (Subject){report_nsys(report), NULL, report_manifest(report)};
        } else {
            member.failure = set->opened[i].failure->message;
        }
        g_array_append_val(members, member);
    }
    return members;
}

ReportSet *report_set_open(const SetFile *files, size_t count, SetFileOpener *open, void *data,
                           Error **error)
{
    g_autoptr(ReportSet) set = g_atomic_rc_box_new0(ReportSet);
    g_mutex_init(&set->summarizing);
    set->pool = pool_create();
    set->count = count;
    set->opened = g_new0(Opened, count);
    set->name = pool_keep(set->pool, set_name_of(files, count), g_free);
    for (size_t i = 0; i < count; i++) {
        set->opened[i].file = g_strdup(files[i].file);
    }
    Opening opening = {set, open, data, 0};
    Workers *workers = workers_create();
    for (size_t i = 1; i < MIN(MIN(count, g_get_num_processors()), OPENERS_MAX); i++) {
        workers_run(workers, open_files, &opening);
    }
    open_files(&opening);
    workers_destroy(workers);
    const Job *job = check_opened(set, error)
                         ? job_of_members(set->pool, list_members(set, files), error)
                         : NULL;
    if (job == NULL) {
        return NULL;
    }
    set->lanes = set_lanes_lay_out(set->pool, job);
    return g_steal_pointer(&set);
}

ReportSet *report_set_share(ReportSet *set)
{
    return g_atomic_rc_box_acquire(set);
}

void report_set_close(ReportSet *set)
{
    if (set != NULL) {
        g_atomic_rc_box_release_full(set, set_clear);
    }
}

bool report_set_is_current(const ReportSet *set)
{
    for (size_t i = 0; i < set->count; i++) {
        const Opened *opened = &set->opened[i];
        g_autofree char *state = report_describe_files(opened->file);
        if (!g_str_equal(state, opened->state) ||
            (opened->report != NULL && !report_index_is_intact(opened->report))) {
            return false;
        }
    }
    return true;
}

const char *report_set_name(const ReportSet *set)
{
    return set->name;
}

const Job *report_set_job(const ReportSet *set)
{
    return set->lanes->job;
}

const SetLanes *report_set_lanes(const ReportSet *set)
{
    return set->lanes;
}

const SetSummary *report_set_summary(ReportSet *set)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->summarizing);
    if (set->summary == NULL) {
        set->summary = set_summary_compute(set->pool, set->lanes, set->name, REPORT_WHOLE);
    }
    return set->summary;
}

char *set_name_of(const SetFile *files, size_t count)
{
    g_autofree char *common = g_path_get_basename(files[0].file);
    for (size_t i = 1; i < count; i++) {
        g_autofree char *name = g_path_get_basename(files[i].file);
        size_t length = 0;
        while (common[length] != '\0' && common[length] == name[length]) {
            length++;
        }
        common[length] = '\0';
    }
    g_autoptr(GRegex) tail = g_regex_new("[-_. ]*(rank[-_.]?[0-9]*|[0-9]*)$", G_REGEX_RAW, 0, NULL);
    g_autofree char *name = g_regex_replace_literal(tail, common, -1, 0, "", 0, NULL);
    if (name != NULL && *name != '\0') {
        return g_utf8_make_valid(name, -1);
    }
    g_autofree char *folder = g_path_get_dirname(files[0].file);
    return g_path_get_basename(folder);
}
