#include "report/analysis/ranks/roster.h"

#include "report/format.h"
#include "report/index/runs.h"
#include "report/shape.h"
#include "report/workload.h"

#define NUMBER_MAX 10000000
/* Beyond this many times the count of files, a number in their names is a process id or a date. */
#define NAME_NUMBERS_PER_FILE 4
#define SHORT_SHARE 0.5
#define SHORT_CALLS_MIN 4
#define MISSING_NAMED_MAX 16

/* The numbers in the members' names, by member: NO_NUMBER where there is none. */
typedef struct {
    int64_t *numbers;
    bool say_rank; /* As in "job.rank3". */
} NameNumbers;

/* The `nth` number that a pattern captures in a text, or NO_NUMBER. */
static int64_t find_number(const GRegex *pattern, const char *text, int nth)
{
    g_autoptr(GMatchInfo) match = NULL;
    bool found = g_regex_match(pattern, text ? text : "", 0, &match);
    while (found && nth-- > 0) {
        found = g_match_info_next(match, NULL);
    }
    g_autofree char *digits = found ? g_match_info_fetch(match, 1) : NULL;
    guint64 number = found ? g_ascii_strtoull(digits, NULL, 10) : 0;
    return found ? (int64_t)MIN(number, NUMBER_MAX) : NO_NUMBER;
}

/* Fills in each name's `nth` number. False if one has no such number. */
static bool read_names(const Job *job, const char *text, int nth, int64_t *numbers)
{
    g_autoptr(GRegex) pattern = g_regex_new(text, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    bool all = true;
    for (guint i = 0; i < job->members->len; i++) {
        numbers[i] = find_number(pattern, job_member(job, i)->name, nth);
        all &= numbers[i] != NO_NUMBER;
    }
    return all;
}

static bool could_be_ranks(const int64_t *numbers, guint count)
{
    int64_t bound = (int64_t)count * NAME_NUMBERS_PER_FILE;
    g_autofree bool *seen = g_new0(bool, (size_t)bound);
    for (guint i = 0; i < count; i++) {
        if (numbers[i] >= bound || seen[numbers[i]]) {
            return false;
        }
        seen[numbers[i]] = true;
    }
    return count > 1;
}

static NameNumbers number_names(const Job *job)
{
    guint count = job->members->len;
    int64_t *numbers = pool_keep(job->pool, g_new0(int64_t, count), g_free);
    if (read_names(job, "rank[-_.]?([0-9]+)", 0, numbers)) {
        return (NameNumbers){numbers, true};
    }
    /* nsys itself numbers its files report1, report2 and so on, in the order in which they end. */
    bool are_defaults = read_names(job, "^report([0-9]+)\\.[^0-9]*$", 0, numbers);
    for (guint i = 0; i < count; i++) {
        are_defaults &= numbers[i] != 0;
    }
    for (int nth = 0; !are_defaults && read_names(job, "([0-9]+)", nth, numbers); nth++) {
        if (could_be_ranks(numbers, count)) {
            return (NameNumbers){numbers, false};
        }
    }
    for (guint i = 0; i < count; i++) {
        numbers[i] = NO_NUMBER;
    }
    return (NameNumbers){numbers, false};
}

static bool has_stated_rank(const Member *member)
{
    return member->subject.manifest != NULL && member->subject.manifest->world_size > 1;
}

int64_t roster_stated_size(const Member *member)
{
    const NsysIndex *index = member->subject.nsys;
    int64_t recorded = index != NULL ? index->overview.recording.world_size : 0;
    return MIN(has_stated_rank(member) ? member->subject.manifest->world_size : recorded,
               NUMBER_MAX);
}

/* The number that the launcher gave to all that a member recorded, or NO_NUMBER. */
static int64_t launched_as(const Member *member)
{
    const Recording *recording = &member->subject.nsys->overview.recording;
    if (has_stated_rank(member)) {
        return CLAMP(member->subject.manifest->rank, 0, NUMBER_MAX);
    }
    return recording->world_size > 0 ? (int64_t)MIN(recording->rank, NUMBER_MAX) : NO_NUMBER;
}

static int64_t number_in_mpi(const NsysIndex *index, const Rank *rank)
{
    for (size_t i = 0; !rank->has_one_gpu && i < index_count(index, SECTION_GROUPS); i++) {
        const Group *group = index_group(index, i);
        if (group->kind == GROUP_PROCESS && group->pid == rank->pid && group->rank != NO_ID) {
            return MIN(group->rank, NUMBER_MAX);
        }
    }
    return NO_NUMBER;
}

/* Ranks are still in the order of their members. */
static bool is_alone_in_file(const Job *job, guint position)
{
    uint32_t member = job_rank(job, position)->member;
    return (position == 0 || job_rank(job, position - 1)->member != member) &&
           (position + 1 == job->ranks->len || job_rank(job, position + 1)->member != member);
}

/* Launchers start a host's ranks in order, so their process ids rise. */
static int compare_processes(const void *left, const void *right, void *file_numbers)
{
    const Rank *a = left;
    const Rank *b = right;
    const int64_t *numbers = file_numbers;
    if (a->member != b->member) {
        int order = compare_numbers(numbers[a->member], numbers[b->member]);
        return order != 0 ? order : compare_numbers(a->member, b->member);
    }
    return a->pid != b->pid ? compare_numbers(a->pid, b->pid) : compare_numbers(a->gpu, b->gpu);
}

static int compare_ranks(const void *left, const void *right)
{
    return compare_numbers(((const Rank *)left)->number, ((const Rank *)right)->number);
}

static GHashTable *numbers_taken(const Job *job)
{
    GHashTable *taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < job->ranks->len; i++) {
        if (job_rank(job, i)->number != NO_NUMBER) {
            g_hash_table_add(taken, GSIZE_TO_POINTER(job_rank(job, i)->number));
        }
    }
    return taken;
}

void roster_number(Job *job)
{
    int64_t *of_files = number_names(job).numbers;
    for (guint i = 0; i < job->ranks->len; i++) {
        Rank *rank = job_rank(job, i);
        int64_t launched = launched_as(job_member(job, rank->member));
        of_files[rank->member] = launched != NO_NUMBER ? launched : of_files[rank->member];
        rank->number = number_in_mpi(rank_index(job, rank), rank);
        if (rank->number == NO_NUMBER && is_alone_in_file(job, i)) {
            rank->number = of_files[rank->member];
        }
    }
    g_array_sort_with_data(job->ranks, compare_processes, of_files);
    g_autoptr(GHashTable) taken = numbers_taken(job);
    int64_t next = 0;
    for (guint i = 0; i < job->ranks->len; i++) {
        Rank *rank = job_rank(job, i);
        rank->is_guessed = rank->number == NO_NUMBER;
        while (g_hash_table_contains(taken, GSIZE_TO_POINTER(next))) {
            next++;
        }
        rank->number = rank->is_guessed ? next++ : rank->number;
    }
    g_array_sort(job->ranks, compare_ranks);
}

static void add_problem(const Job *job, Problem problem)
{
    g_array_append_val(job->problems, problem);
}

/* Adds their numbers to `taken`, and gives how many have none. */
static int64_t list_damaged(const Job *job, const NameNumbers *names, GHashTable *taken)
{
    int64_t unnumbered = 0;
    for (guint i = 0; i < job->members->len; i++) {
        const Member *member = job_member(job, i);
        int64_t number = names->numbers[i];
        if (member->subject.nsys != NULL) {
            continue;
        }
        bool is_known = number != NO_NUMBER && g_hash_table_add(taken, GSIZE_TO_POINTER(number));
        const char *who = is_known
                              ? pool_printf(job->pool, "Rank %d (%s)", (int)number, member->name)
                              : member->name;
        unnumbered += !is_known;
        add_problem(job,
                    (Problem){is_known ? number : NO_NUMBER, member->name, "damaged",
                              pool_printf(job->pool, "%s is left out, as it cannot be read. %s",
                                          who, member->failure)});
    }
    return unnumbered;
}

static void list_missing(const Job *job, const NameNumbers *names, GHashTable *taken,
                         bool may_be_damaged)
{
    int64_t size = 0;
    for (guint i = 0; i < job->members->len; i++) {
        size = MAX(size, roster_stated_size(job_member(job, i)));
    }
    /* Files that merely have numbers may count from one. */
    const Rank *lowest = job_rank(job, 0);
    bool counts_from_zero = size > 0 || names->say_rank || names->numbers[0] == NO_NUMBER ||
                            number_in_mpi(rank_index(job, lowest), lowest) != NO_NUMBER;
    int64_t end = MAX(size, job_rank(job, job->ranks->len - 1)->number + 1);
    int64_t count = 0;
    for (int64_t number = counts_from_zero ? 0 : MIN(lowest->number, 1); number < end; number++) {
        if (!g_hash_table_contains(taken, GSIZE_TO_POINTER(number)) &&
            count++ < MISSING_NAMED_MAX) {
            const char *message = pool_printf(
                job->pool, "Rank %d is missing%s. Any wait for it counts as transfer.", (int)number,
                may_be_damaged ? ", or is in a file that cannot be read" : "");
            add_problem(job, (Problem){number, NULL, "missing", message});
        }
    }
    if (count > MISSING_NAMED_MAX) {
        add_problem(job, (Problem){NO_NUMBER, NULL, "missing",
                                   pool_printf(job->pool, "%s more ranks are missing.",
                                               format_count(count - MISSING_NAMED_MAX).text)});
    }
}

static double measure_recording(const Job *job, const Rank *rank)
{
    return (double)window_length(index_bounds(rank_index(job, rank), true));
}

static double measure_calls(const Job *job G_GNUC_UNUSED, const Rank *rank)
{
    return rank->arrivals->len;
}

static double measure_calling(const Job *job G_GNUC_UNUSED, const Rank *rank)
{
    guint count = rank->arrivals->len;
    return count > 0 ? (double)(rank_arrival(rank, count - 1)->span.end_ns -
                                rank_arrival(rank, 0)->span.start_ns)
                     : 0;
}

/* Of two ranks, the larger. */
static double typical(const Job *job, double (*measure)(const Job *, const Rank *))
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < job->ranks->len; i++) {
        double value = measure(job, job_rank(job, i));
        g_array_append_val(values, value);
    }
    median_of(values);
    return g_array_index(values, double, values->len / 2);
}

static void list_short(const Job *job)
{
    double recording_ns = typical(job, measure_recording);
    double calls = typical(job, measure_calls);
    double calling_ns = typical(job, measure_calling);
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        const char *how = NULL;
        if (measure_recording(job, rank) < SHORT_SHARE * recording_ns) {
            how = pool_printf(job->pool, "its events span %s, and theirs %s",
                              format_ns((int64_t)measure_recording(job, rank)).text,
                              format_ns((int64_t)recording_ns).text);
        } else if (calls >= SHORT_CALLS_MIN && measure_calls(job, rank) < SHORT_SHARE * calls &&
                   measure_calling(job, rank) < SHORT_SHARE * calling_ns &&
                   (rank->arrivals->len > 0 || rank->pid == NO_ID)) {
            how = pool_printf(job->pool, "it has %s calls of collectives, and they have %s",
                              format_count(rank->arrivals->len).text,
                              format_count((int64_t)calls).text);
        }
        const char *name = job_member(job, rank->member)->name;
        if (how != NULL) {
            add_problem(job, (Problem){rank->number, name, "short",
                                       pool_printf(job->pool,
                                                   "Rank %d (%s) is much shorter than the others: "
                                                   "%s. It or its recording may have been cut off.",
                                                   (int)rank->number, name, how)});
        }
    }
}

void roster_list_problems(Job *job)
{
    const NameNumbers names = number_names(job);
    g_autoptr(GHashTable) taken = numbers_taken(job);
    list_missing(job, &names, taken, list_damaged(job, &names, taken) > 0);
    list_short(job);
}
