/* Reads which ranks of which job a recording holds. */
#include <string.h>

#include "report/import/nsys/readers.h"

#define RANKS_TABLE "MPI_RANKS"
#define SETTINGS_TABLE "META_DATA_CAPTURE"
#define RANK_MAX 10000000
#define JOB_VARIABLES 2

/* The variables that a launcher sets. One that runs inside another comes first. */
static const struct {
    const char *rank;
    const char *size;
    const char *job[JOB_VARIABLES];
} launchers[] = {
    {"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID"}},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE"}},
    {"PMI_RANK", "PMI_SIZE", {NULL}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

/* nsys writes NAME="VALUE" or NAME=VALUE. */
static void visit_setting(void *variables, const Value *row)
{
    const char *name = value_text(row[0]);
    const char *value = value_text(row[1]);
    const char *equals = value ? strchr(value, '=') : NULL;
    if (name && equals && g_str_has_suffix(name, ":ENVIRONMENT_VARIABLE")) {
        char *unquoted = g_strdelimit(g_strdup(equals + 1), "\"", ' ');
        g_hash_table_insert(variables, g_strndup(value, (size_t)(equals - value)),
                            g_strstrip(unquoted));
    }
}

static uint32_t number_in(GHashTable *variables, const char *name)
{
    const char *text = g_hash_table_lookup(variables, name);
    guint64 number = 0;
    return text && g_ascii_string_to_unsigned(text, 10, 0, RANK_MAX, &number, NULL)
               ? (uint32_t)number
               : NO_ID;
}

static uint32_t hash_of(GHashTable *variables, const char *const *names)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < JOB_VARIABLES && names[i]; i++) {
        const char *value = g_hash_table_lookup(variables, names[i]);
        if (value) {
            g_string_append_printf(values, "%s ", value);
        }
    }
    return values->len > 0 ? MAX(g_string_hash(values), 1) : 0;
}

/* Of the environment, the index keeps two numbers and a hash. */
static void read_launch(Draft *draft)
{
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    draft_scan(draft, SETTINGS_TABLE, "name value", visit_setting, variables);
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        uint32_t rank = number_in(variables, launchers[i].rank);
        uint32_t size = number_in(variables, launchers[i].size);
        /* A job of one may be no more than the shell from which the real ranks were started. */
        if (size != NO_ID && size > 1 && rank < size) {
            draft->recording.rank = rank;
            draft->recording.world_size = size;
            draft->recording.job = hash_of(variables, launchers[i].job);
            return;
        }
    }
}

static void visit_rank(void *data, const Value *row)
{
    Draft *draft = data;
    uint64_t key = (uint64_t)value_int(row[0], 0) >> ID_FIELD_BITS;
    uint32_t position = *memo_slot(draft->process_ids, &key, sizeof key);
    int64_t rank = value_int(row[1], -1);
    if (position != NO_ID && rank >= 0 && rank <= RANK_MAX) {
        g_array_index(draft->processes, DraftProcess, position).rank = (uint32_t)rank;
    }
}

static void read_ranks(Draft *draft)
{
    read_launch(draft);
    draft_scan(draft, RANKS_TABLE, "globalTid rank", visit_rank, draft);
}

const Reader ranks_reader = {STAGE_LAST, NULL, RANKS_TABLE " " SETTINGS_TABLE, read_ranks};
