#include "operations/operation.h"

#include <math.h>

#include "base/json.h"
#include "report/present/json_writer.h"
#include "report/sets/report_set.h"

#define DECIMAL 10

static void *value_of(Call *call, const Parameter *parameter)
{
    return G_STRUCT_MEMBER_P(&call->arguments, parameter->offset);
}

Call *call_create(const Operation *operation, Finder finder)
{
    Call *call = g_new(Call, 1);
    *call = (Call){.operation = operation,
                   .finder = finder,
                   .pool = pool_create(),
                   .content_type = CONTENT_JSON};
    call->reply = document_create(call->pool);
    for (const Parameter *const *next = operation->parameters; *next != NULL; next++) {
        if ((*next)->type == PARAMETER_INTEGER) {
            *(int64_t *)value_of(call, *next) = (*next)->absent;
        }
    }
    return call;
}

void call_destroy(Call *call)
{
    if (call != NULL) {
        pool_destroy(call->pool);
        g_free(call);
    }
}

static bool refuse_value(const Parameter *parameter, const char *wanted, Error **error)
{
    g_autofree char *hint = g_strdup_printf("Give %s, or leave it out.", wanted);
    return error_set(error, ERROR_INVALID, "invalid_field", hint, "`%s` is not %s.",
                     parameter->name, wanted);
}

static bool check_choice(const Parameter *parameter, const char *text, Error **error)
{
    const char *const *choices = parameter->choices;
    if (choices == NULL || g_strv_contains(choices, text)) {
        return true;
    }
    g_autoptr(GString) hint = g_string_new(NULL);
    g_string_printf(hint, "Use %s", choices[0]);
    for (size_t i = 1; choices[i] != NULL; i++) {
        g_string_append_printf(hint, "%s %s", choices[i + 1] ? "," : " or", choices[i]);
    }
    g_autofree char *reason = g_strconcat("invalid_", parameter->name, NULL);
    return error_set(error, ERROR_INVALID, reason, g_string_append_c(hint, '.')->str,
                     "There is no %s \"%s\".", parameter->name, text);
}

static bool read_integer(const Parameter *parameter, const char *text, int64_t *value,
                         Error **error)
{
    if (g_ascii_string_to_signed(text, DECIMAL, parameter->min, parameter->max, value, NULL)) {
        return true;
    }
    g_autofree char *wanted =
        g_strdup_printf("a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                        parameter->min, parameter->max);
    return refuse_value(parameter, wanted, error);
}

static bool read_id(const Parameter *parameter, const char *text, int64_t *value, Error **error)
{
    return g_ascii_string_to_signed(text, DECIMAL, 0, INT64_MAX, value, NULL) ||
           error_set(error, ERROR_INVALID, "invalid_id", "Use an id from an earlier reply.",
                     "The %s's id must be a whole number.", parameter->name);
}

static bool read_percent(const Parameter *parameter, const char *text, double *value, Error **error)
{
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    return (end != text && isfinite(*value) && *value >= 0 &&
            (*end == '\0' || g_str_equal(end, "%"))) ||
           refuse_value(parameter, "a percentage", error);
}

static bool read_flag(const Parameter *parameter, const char *text, bool *value, Error **error)
{
    *value = g_ascii_strcasecmp(text, "true") == 0;
    return *value || g_ascii_strcasecmp(text, "false") == 0 ||
           refuse_value(parameter, "true or false", error);
}

static bool read_value(Call *call, const Parameter *parameter, const char *text, Error **error)
{
    void *value = value_of(call, parameter);
    switch (parameter->type) {
    case PARAMETER_REPORT:
    case PARAMETER_SET:
        ((Operand *)value)->reference = pool_text(call->pool, text);
        return true;
    case PARAMETER_TEXT:
        *(const char **)value = pool_text(call->pool, text);
        return check_choice(parameter, text, error);
    case PARAMETER_INTEGER:
        return read_integer(parameter, text, value, error);
    case PARAMETER_ID:
        return read_id(parameter, text, value, error);
    case PARAMETER_PERCENT:
        return read_percent(parameter, text, value, error);
    case PARAMETER_FLAG:
        return read_flag(parameter, text, value, error);
    }
    g_assert_not_reached();
}

bool call_set(Call *call, const char *name, const char *text, Error **error)
{
    for (const Parameter *const *next = call->operation->parameters; *next != NULL; next++) {
        if (g_str_equal((*next)->name, name)) {
            return text != NULL ? read_value(call, *next, text, error)
                                : !(*next)->required || request_require(name, NULL, error);
        }
    }
    return error_set(error, ERROR_INVALID, "unknown_field", "Leave it out.",
                     "`%s` has no parameter called `%.100s`.", call->operation->name, name);
}

static Subject subject_of(const Report *report)
{
    return (Subject){report_nsys(report), report_ncu(report), report_manifest(report)};
}

Operand call_adopt(Call *call, const char *reference, Report *report)
{
    return (Operand){.reference = reference,
                     .report = pool_keep(call->pool, report, (GDestroyNotify)report_close),
                     .subject = subject_of(report)};
}

static bool open_operand(Call *call, const Parameter *parameter, Error **error)
{
    const Finder *finder = &call->finder;
    Operand *operand = value_of(call, parameter);
    if (!request_require(parameter->name, operand->reference, error)) {
        return false;
    }
    if (parameter->type == PARAMETER_SET) {
        operand->set = finder->open_set(finder->data, operand->reference, error);
        return operand->set != NULL &&
               pool_keep(call->pool, operand->set, (GDestroyNotify)report_set_close) != NULL;
    }
    Report *report = finder->open(finder->data, operand->reference, error);
    if (report != NULL) {
        *operand = call_adopt(call, operand->reference, report);
    }
    return report != NULL;
}

bool call_run(Call *call, Error **error)
{
    for (const Parameter *const *next = call->operation->parameters; *next != NULL; next++) {
        bool is_operand = (*next)->type == PARAMETER_REPORT || (*next)->type == PARAMETER_SET;
        if (is_operand && !open_operand(call, *next, error)) {
            return false;
        }
    }
    if (call->arguments.max_rows > 0) {
        document_bound(call->reply, (size_t)call->arguments.max_rows);
    }
    if (!call->operation->run(call, &call->arguments, error)) {
        return false;
    }
    if (g_str_equal(call->content_type, CONTENT_JSON)) {
        json_write_left_out(call->reply);
    }
    return true;
}

void call_read(const Call *call, GString *piece)
{
    if (call->read_stream != NULL) {
        call->read_stream(call->stream, piece);
    } else {
        document_read(call->reply, piece);
    }
}

bool call_look_up(Call *call, const Operand *operand, Listing *listing, Error **error)
{
    const Finder *finder = &call->finder;
    *listing = (Listing){.name = operand->reference};
    if (finder->look_up == NULL) {
        listing->file = pool_keep(call->pool, realpath(operand->reference, NULL), free);
        return true;
    }
    return finder->look_up(finder->data, operand->reference, call->pool, listing, error);
}

typedef struct {
    Pool *pool;
    const Summary *summary;
} KeptSummary;

static void *kept_summary_create(const Report *report)
{
    KeptSummary *kept = g_new(KeptSummary, 1);
    const Subject subject = subject_of(report);
    kept->pool = pool_create();
    kept->summary = summary_compute(kept->pool, &subject, REPORT_WHOLE, NULL);
    return kept;
}

static void kept_summary_destroy(void *data)
{
    pool_destroy(((KeptSummary *)data)->pool);
    g_free(data);
}

const Summary *operand_summary(const Operand *operand)
{
    const KeptSummary *kept =
        report_memo(operand->report, kept_summary_create, kept_summary_destroy);
    return kept->summary;
}

bool call_reply(Call *call, const Shape *shape, const void *value)
{
    if (value != NULL) {
        json_write(call->reply, shape, value);
    }
    return value != NULL;
}

bool call_wants(const Call *call, const char *format)
{
    return g_strcmp0(call->arguments.format, format) == 0;
}

bool call_reply_text(Call *call, json_t *bundle)
{
    call->content_type = "text/plain; charset=utf-8";
    document_add(call->reply, json_get_text(bundle, "text/plain"));
    json_decref(bundle);
    return true;
}

void call_add_table(Call *call, const Table *table, bool is_first)
{
    document_add(call->reply,
                 pool_printf(call->pool, "%s\"%s\":", is_first ? "" : ",", table->name));
    size_t entered = document_enter(call->reply, pool_printf(call->pool, "tables.%s", table->name));
    json_write_list(call->reply, table->columns, table->rows);
    document_leave(call->reply, entered);
}
