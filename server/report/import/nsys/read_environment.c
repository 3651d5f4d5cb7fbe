/* Keeps digests of the recorded environment's values, by which an export hides them. */
#include <string.h>

#include "report/import/nsys/readers.h"
#include "report/index/environment.h"

#define MACHINE_TABLE "TARGET_INFO_SYSTEM_ENV"
#define CAPTURE_TABLE "META_DATA_CAPTURE"
/* 16 MiB of values. Linux starts no program with half as much. */
#define DIGESTS_MAX (1U << 20)

/* `variable` is NAME=VALUE or NAME="VALUE". */
static void add_variable(GArray *digests, const char *variable)
{
    const char *sign = strchr(variable, '=');
    if (sign == NULL || digests->len >= DIGESTS_MAX) {
        return;
    }
    const char *value = sign + 1;
    size_t length = strlen(value);
    size_t quotes = length >= 2 && value[0] == '"' && value[length - 1] == '"' ? 1 : 0;
    environment_digest(digests, value + quotes, length - (2 * quotes));
}

/* One row has all variables, parted by semicolons, which a value may hold too. */
static void visit_machine(void *digests, const Value *row)
{
    const char *name = value_text(row[0]);
    if (name == NULL || strstr(name, "Environment") == NULL || value_text(row[1]) == NULL) {
        return;
    }
    g_auto(GStrv) variables =
        g_regex_split_simple(";(?=[A-Za-z_]\\w*=|$)", value_text(row[1]), G_REGEX_RAW, 0);
    for (char **variable = variables; variable != NULL && *variable != NULL; variable++) {
        add_variable(digests, *variable);
    }
}

static void visit_capture(void *digests, const Value *row)
{
    const char *name = value_text(row[0]);
    if (name != NULL && strstr(name, "ENVIRONMENT") != NULL && value_text(row[1]) != NULL) {
        add_variable(digests, value_text(row[1]));
    }
}

static void read_environment(Draft *draft)
{
    GArray *digests = draft->sections[SECTION_ENVIRONMENT];
    draft_scan(draft, MACHINE_TABLE, "name value", visit_machine, digests);
    draft_scan(draft, CAPTURE_TABLE, "name value", visit_capture, digests);
    environment_sort(digests);
}

const Reader environment_reader = {STAGE_RECORDING, NULL, MACHINE_TABLE " " CAPTURE_TABLE,
                                   read_environment};
