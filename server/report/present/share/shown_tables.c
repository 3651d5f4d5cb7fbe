#include "report/present/share/shown_tables.h"

#include <math.h>

#include "report/analysis/tables/counter_means.h"
#include "report/format.h"
#include "report/index/counters.h"
#include "report/present/brief_tables.h"

#define ROWS_MAX 50
#define CHANGES_MAX 100
#define PERCENT 100
#define BLANK "–"

typedef enum {
    AS_NAME,
    AS_SOURCE,
    AS_FILE,
    AS_THREAD,
    AS_PROCESS,
    AS_WORD,
    AS_FLAG,
    AS_ID,
    AS_COUNT,
    AS_TIME,
    AS_BYTES,
    AS_SHARE,
    AS_PERCENT,
    AS_READING, /* Of a counter. */
} Look;

typedef struct {
    const char *field;
    const char *heading;
    Look look;
    const char *table; /* NULL for any. */
} SafeColumn;

/* In the order in which they are shown. Of two for one field, the first that applies counts. */
static const SafeColumn safe_columns[] = {
    {"id", "Id", AS_ID, NULL},
    {"index", "Step", AS_ID, NULL},
    {"rank", "Rank", AS_ID, NULL},
    {"name", "Thread", AS_THREAD, "threads"},
    {"process", "Process", AS_PROCESS, "threads"},
    {"tid", "Id", AS_ID, NULL},
    {"name", "Name", AS_NAME, NULL},
    {"source", "Code", AS_SOURCE, NULL},
    {"function", "Function", AS_NAME, NULL},
    {"operator", "Operator", AS_WORD, NULL},
    {"range", "Range", AS_WORD, NULL},
    {"library", "Library", AS_WORD, NULL},
    {"file", "File", AS_FILE, NULL},
    {"line", "Line", AS_ID, NULL},
    {"device", "GPU", AS_ID, "counters"},
    {"self_ns", "Self", AS_TIME, NULL},
    {"total_ns", "Total", AS_TIME, NULL},
    {"duration_ns", "Duration", AS_TIME, NULL},
    {"total_bytes", "Total", AS_BYTES, NULL},
    {"share", "Share", AS_SHARE, NULL},
    {"waiting_ns", "Waiting", AS_TIME, NULL},
    {"late_ns", "Held others up", AS_TIME, NULL},
    {"wait_ns", "Waiting", AS_TIME, NULL},
    {"transfer_ns", "Transfer", AS_TIME, NULL},
    {"gpu_busy_ns", "GPU busy", AS_TIME, NULL},
    {"gpu_ns", "On GPU", AS_TIME, NULL},
    {"gpu_estimated", "Estimated", AS_FLAG, NULL},
    {"self_gpu_ns", "Own GPU", AS_TIME, NULL},
    {"cpu_ns", "On CPU", AS_TIME, NULL},
    {"cpu_share", "CPU use", AS_SHARE, NULL},
    {"os_runtime_ns", "OS calls", AS_TIME, NULL},
    {"cuda_api_ns", "CUDA API", AS_TIME, NULL},
    {"communication_ns", "Communication", AS_TIME, NULL},
    {"idle_ns", "Idle", AS_TIME, NULL},
    {"warm_up", "Warm-up", AS_FLAG, NULL},
    {"slow", "Slow", AS_FLAG, NULL},
    {"last_rank", "Last rank", AS_ID, NULL},
    {"count", "Count", AS_COUNT, NULL},
    {"launches", "Launches", AS_COUNT, NULL},
    {"mean_ns", "Mean", AS_TIME, NULL},
    {"median_ns", "Median", AS_TIME, NULL},
    {"min_ns", "Min", AS_TIME, NULL},
    {"max_ns", "Max", AS_TIME, NULL},
    {"mean_bytes", "Mean", AS_BYTES, NULL},
    {"max_bytes", "Max", AS_BYTES, NULL},
    {"mean", "Mean", AS_READING, "counters"},
    {"min", "Min", AS_READING, "counters"},
    {"max", "Max", AS_READING, "counters"},
    {"compute_percent", "Compute", AS_PERCENT, NULL},
    {"memory_percent", "Memory", AS_PERCENT, NULL},
    {"achieved_occupancy_percent", "Occupancy", AS_PERCENT, NULL},
    {"registers", "Registers", AS_COUNT, NULL},
    {"grid", "Grid", AS_WORD, NULL},
    {"block", "Block", AS_WORD, NULL},
};

static const struct {
    const char *name;
    const char *title; /* NULL for one that the page draws instead. */
    bool is_open;
} tables[] = {
    {"cuda_gpu_kern_sum", "Kernels", true},
    {"cuda_gpu_graph_sum", "CUDA graphs", true},
    {"cuda_gpu_mem_time_sum", "Copy time", false},
    {"cuda_gpu_mem_size_sum", "Copy size", false},
    {"cuda_api_sum", "CUDA API", false},
    {"nvtx_sum", "NVTX", false},
    {"nvtx_gpu_proj_sum", "NVTX on GPU", false},
    {"ranges", "Ranges", true},
    {"operators", "Operators", false},
    {"kernel_callers", "Launched by", false},
    {"steps", "Steps", false},
    {"osrt_sum", "OS runtime", false},
    {"mpi_sum", "MPI", false},
    {"openmp_sum", "OpenMP", false},
    {"openacc_sum", "OpenACC", false},
    {"library_sum", "Libraries", false},
    {"page_fault_sum", "Page faults", false},
    {"cuda_overhead_sum", "CUDA overhead", false},
    {"profiler_overhead_sum", "Profiler overhead", false},
    {"counters", "Counters", false},
    {"python_lines", "Hot lines", true},
    {"functions", "Functions", false},
    {"threads", "Threads", false},
    {"cells", "Cells", false},
    {"launches", "Launches", true},
    {"ranks", "Ranks", true},
    {"collectives", "Collectives", true},
    {"collective_calls", "Calls of collectives", false},
    {"rank_steps", NULL, false},
};

typedef struct {
    const SafeColumn *safe;
    const Field *field;
    double largest; /* Of the one that has a bar; else zero. */
} ShownColumn;

static const Field *find_field(const Shape *shape, const char *name)
{
    for (const Field *field = shape->fields; field->name != NULL; field++) {
        if (g_str_equal(field->name, name)) {
            return field;
        }
    }
    return NULL;
}

static const char *text_in(const Field *field, const void *row)
{
    return field && field->type == FIELD_TEXT ? *(const char *const *)field_in(field, row) : NULL;
}

/* NAN where it is not known, and for a text. */
static double number_in(const Field *field, const void *row)
{
    const void *member = field_in(field, row);
    if (field->type == FIELD_INTEGER && *(const int64_t *)member != NO_NUMBER) {
        return (double)*(const int64_t *)member;
    }
    if (field->type == FIELD_FLAG) {
        return *(const bool *)member ? 1 : 0;
    }
    return field->type == FIELD_REAL ? *(const double *)member : NAN;
}

static Formatted format_number(Look look, double number, const void *row)
{
    Formatted id;
    if (!isfinite(number)) {
        return (Formatted){BLANK};
    }
    switch (look) {
    case AS_FLAG:
        return number != 0 ? (Formatted){"yes"} : (Formatted){""};
    case AS_TIME:
        return number != 0 ? format_ns(llround(number)) : (Formatted){"0"};
    case AS_BYTES:
        return format_bytes(llround(number));
    case AS_SHARE:
        return format_share(number, 1);
    case AS_PERCENT:
        return format_share(number, PERCENT);
    case AS_READING:
        return counter_format(((const CounterRow *)row)->counter->unit, number);
    case AS_ID:
        g_snprintf(id.text, sizeof id.text, "%.0f", number);
        return id;
    default:
        return format_count(llround(number));
    }
}

static void add_name(Markup *markup, const char *name, const char *short_name, const char *look)
{
    markup_add(markup, "<td class=\"%s\" title=\"%s\">%s</td>", look, markup_quote(markup, name),
               markup_quote(markup, short_name != NULL ? short_name : name));
}

static void add_value(Markup *markup, const Table *table, const ShownColumn *column,
                      const void *row)
{
    Look look = column->safe->look;
    const char *text = text_in(column->field, row);
    if (look == AS_NAME) {
        add_name(markup, text, text_in(find_field(table->columns, "short_name"), row), "name");
    } else if (look == AS_THREAD || look == AS_PROCESS) {
        add_name(markup, censor_owner(text, column->safe->heading), NULL, "word");
    } else if (look <= AS_WORD) {
        add_name(markup, look == AS_FILE ? censor_path(text) : text, NULL,
                 look == AS_SOURCE ? "name code" : "word");
    } else {
        double number = number_in(column->field, row);
        markup_add(markup, "<td>");
        if (column->largest > 0) {
            markup_bar(markup, number / column->largest, "");
        }
        markup_add(markup, "<span>%s</span></td>", format_number(look, number, row).text);
    }
}

/* Leaves out the columns in which no row says anything. The first amount gets a bar. */
static GArray *choose_columns(Markup *markup, const Table *table, size_t row_count)
{
    GArray *columns = pool_list(markup->pool, sizeof(ShownColumn));
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    bool has_bar = false;
    for (size_t i = 0; i < G_N_ELEMENTS(safe_columns); i++) {
        const SafeColumn *safe = &safe_columns[i];
        const Field *field = find_field(table->columns, safe->field);
        if (field == NULL || (safe->table != NULL && !g_str_equal(safe->table, table->name)) ||
            g_ptr_array_find(taken, field, NULL) ||
            (safe->look == AS_SOURCE && !censor_allows_source(markup->censor))) {
            continue;
        }
        g_ptr_array_add(taken, (void *)field);
        bool says_something = false;
        double largest = 0;
        for (size_t j = 0; j < row_count; j++) {
            const void *row = list_item(table->rows, j);
            double number = number_in(field, row);
            bool zero_counts = safe->look == AS_ID || safe->look == AS_READING;
            says_something |=
                text_in(field, row) || (isfinite(number) && (number != 0 || zero_counts));
            largest = fmax(largest, number);
        }
        if (says_something) {
            bool gets_bar = !has_bar && (safe->look == AS_TIME || safe->look == AS_BYTES);
            has_bar |= gets_bar;
            g_array_append_vals(columns, &(ShownColumn){safe, field, gets_bar ? largest : 0}, 1);
        }
    }
    return columns;
}

void shown_table_add(Markup *markup, const Table *table)
{
    const char *title = table->name;
    bool is_open = false;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (g_str_equal(tables[i].name, table->name)) {
            title = tables[i].title;
            is_open = tables[i].is_open;
        }
    }
    size_t count = MIN(table->rows->len, markup_room(markup, ROWS_MAX));
    if (count == 0 || title == NULL) {
        return;
    }
    const GArray *columns = choose_columns(markup, table, count);
    markup_add(markup,
               "<details%s><summary>%s <span>%s</span></summary><div class=\"scroll\">"
               "<table><thead><tr>",
               is_open ? " open" : "", title, format_count(table->rows->len).text);
    for (guint i = 0; i < columns->len; i++) {
        const SafeColumn *safe = g_array_index(columns, ShownColumn, i).safe;
        markup_add(markup, "<th class=\"%s\">%s</th>", safe->look <= AS_WORD ? "word" : "",
                   safe->heading);
    }
    markup_add(markup, "</tr></thead>\n");
    for (size_t row = 0; row < count; row++) {
        markup_add(markup, "<tr>");
        for (guint i = 0; i < columns->len; i++) {
            add_value(markup, table, list_item(columns, i), list_item(table->rows, row));
        }
        markup_add(markup, "</tr>\n");
    }
    markup_add(markup, "</table></div>");
    markup_left_out(markup, table->rows->len - count, "rows");
    markup_add(markup, "</details>\n");
}

static Formatted format_time(int64_t ns)
{
    return ns == NO_NUMBER ? (Formatted){BLANK} : format_ns(ns);
}

static void add_change(Markup *markup, const Change *change, double largest_ns)
{
    const Difference *difference = &change->difference;
    bool is_same = difference->change == TREND_SAME;
    /* A line with no text is named by its path. */
    bool is_path = change->kind == CHANGE_LINE && change->name[0] == '/';
    const char *name = is_path ? censor_path(change->name) : change->name;
    markup_add(markup, "<tr>");
    add_name(markup, name, is_path ? NULL : change->short_name, "name");
    markup_add(markup, "<td class=\"word\">%s</td><td>%s</td><td>%s</td><td>",
               change_kind_title(change->kind), format_time(difference->base_ns).text,
               format_time(difference->new_ns).text);
    markup_bar(markup, fabs((double)difference->delta_ns) / largest_ns,
               is_same                    ? "same"
               : difference->delta_ns < 0 ? "faster"
                                          : "slower");
    Formatted ratio = format_change(difference->base_ns, difference->new_ns);
    markup_add(markup, "<span>%s%s</span></td><td>%s</td></tr>\n",
               difference->delta_ns < 0 ? "−" : "+", format_ns(llabs(difference->delta_ns)).text,
               is_same                      ? "within noise"
               : isnan(difference->speedup) ? trend_words[difference->change]
                                            : ratio.text);
}

void shown_changes_add(Markup *markup, const Comparison *comparison)
{
    size_t count = MIN(comparison->rows->len, markup_room(markup, CHANGES_MAX));
    double largest_ns = 1;
    for (size_t i = 0; i < count; i++) {
        const Change *change = list_item(comparison->rows, i);
        largest_ns = fmax(largest_ns, fabs((double)change->difference.delta_ns));
    }
    markup_add(markup, "<div class=\"scroll\"><table><thead><tr><th class=\"word\">Name</th>"
                       "<th class=\"word\">Kind</th><th>Before</th><th>After</th>"
                       "<th>Difference</th><th>Change</th></tr></thead>\n");
    for (size_t i = 0; i < count; i++) {
        add_change(markup, list_item(comparison->rows, i), largest_ns);
    }
    markup_add(markup, "</table></div>\n");
    markup_left_out(markup, comparison->rows->len - count, "rows");
}
