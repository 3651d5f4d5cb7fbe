#include "program/rank.h"

#define DECIMAL 10
#define NAMES_MAX 6

typedef struct {
    const char *name;
    const char *rank;
    const char *size;
    const char *witness; /* Set too, where the first two could be left over from something else. */
    const char *launch[NAMES_MAX + 1]; /* Equal in all ranks, and together not in another launch. */
    bool may_use_mpi;
    const char *mpi;
} Launcher;

/* One that another may start comes before it. */
static const Launcher launchers[] = {
    {"torchrun",
     "RANK",
     "WORLD_SIZE",
     "MASTER_ADDR",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_PORT", "SLURM_JOB_ID"},
     false,
     NULL},
    {"openmpi",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     NULL,
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_hnp_uri"},
     true,
     "openmpi"},
    {"pmi", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {"SLURM_JOB_ID"}, true, "mpich"},
    {"slurm",
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     NULL,
     {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
     true,
     NULL},
    {"pmi", "PMI_RANK", "PMI_SIZE", NULL, {"PMI_JOBID"}, true, NULL},
};

static bool read_place(Rank *rank, const char *number_text, const char *size_text)
{
    gint64 size = 0;
    gint64 number = 0;
    if (number_text == NULL || size_text == NULL ||
        !g_ascii_string_to_signed(size_text, DECIMAL, 1, G_MAXINT32, &size, NULL) ||
        !g_ascii_string_to_signed(number_text, DECIMAL, 0, size - 1, &number, NULL)) {
        return false;
    }
    *rank = (Rank){.number = (int)number, .world_size = (int)size};
    return true;
}

/* Unless it is told one, torchrun has the same id in every launch. But on each host it makes a new
 * folder, FOLDER/attempt_N/RANK/error.json, which names a launch that has only that host. */
static char *torchrun_folder(char **environment)
{
    const char *file = g_environ_getenv(environment, "TORCHELASTIC_ERROR_FILE");
    const char *attempt = file != NULL ? g_strrstr(file, "/attempt_") : NULL;
    bool has_one_host = g_strcmp0(g_environ_getenv(environment, "LOCAL_WORLD_SIZE"),
                                  g_environ_getenv(environment, "WORLD_SIZE")) == 0;
    return attempt != NULL && has_one_host ? g_strndup(file, (size_t)(attempt - file)) : NULL;
}

/* A hash, since a manifest holds no value of the environment. */
static void name_job(Rank *rank, const Launcher *launcher, char **environment)
{
    g_autofree char *folder = launcher == &launchers[0] ? torchrun_folder(environment) : NULL;
    g_autoptr(GString) facts = g_string_new(folder);
    for (const char *const *name = launcher->launch; *name != NULL; name++) {
        const char *value = g_environ_getenv(environment, *name);
        if (value != NULL) {
            g_string_append_printf(facts, "\n%s=%s", *name, value);
        }
    }
    if (facts->len > 0) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, -1);
        g_strlcpy(rank->job, hash, sizeof rank->job);
    }
}

Rank rank_from_environment(char **environment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        const Launcher *launcher = &launchers[i];
        Rank rank;
        if ((launcher->witness != NULL &&
             g_environ_getenv(environment, launcher->witness) == NULL) ||
            !read_place(&rank, g_environ_getenv(environment, launcher->rank),
                        g_environ_getenv(environment, launcher->size))) {
            continue;
        }
        if (rank.world_size == 1) {
            break;
        }
        rank.launcher = launcher->name;
        rank.may_use_mpi = launcher->may_use_mpi;
        rank.mpi = launcher->mpi;
        name_job(&rank, launcher, environment);
        return rank;
    }
    return (Rank){0};
}

bool rank_parse(Rank *rank, const char *text, Error **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    if (parts[0] == NULL || !read_place(rank, parts[0], parts[1])) {
        return error_set(error, ERROR_INVALID, "invalid_usage",
                         "For example, `--rank 0/2` and `--rank 1/2`.",
                         "--rank takes a rank, counted from 0, a slash and the number of ranks.");
    }
    rank->launcher = "manual";
    return true;
}

json_t *rank_to_json(const Rank *rank)
{
    if (rank->world_size == 0) {
        return json_object();
    }
    return json_pack("{s:i, s:i, s:s?, s:s}", "rank", rank->number, "world_size", rank->world_size,
                     "job", rank->job[0] != '\0' ? rank->job : NULL, "launcher", rank->launcher);
}
