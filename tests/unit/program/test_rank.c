#include "../base/folder.h"
#include "base/files.h"
#include "program/rank_name.h"

#define TORCHRUN "RANK=1 WORLD_SIZE=2 MASTER_ADDR=a MASTER_PORT=1 TORCHELASTIC_RUN_ID=none "
#define SLURM "SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4 SLURM_JOB_ID=7 "

static Rank rank_of(const char *variables)
{
    g_auto(GStrv) environment = g_strsplit(variables, " ", -1);
    return rank_from_environment(environment);
}

static void the_innermost_launcher_gives_the_rank(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *variables;
        const char *launcher;
        int number;
        int world_size;
    } cases[] = {
        {SLURM, "slurm", 3, 4},
        {SLURM TORCHRUN, "torchrun", 1, 2},
        {SLURM "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8", "openmpi", 5, 8},
        {SLURM "PMI_RANK=5 PMI_SIZE=8 MPI_LOCALNRANKS=2", "pmi", 5, 8},
        {SLURM "PMI_RANK=3 PMI_SIZE=4", "slurm", 3, 4},
        {"PMI_RANK=0 PMI_SIZE=2", "pmi", 0, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Rank rank = rank_of(cases[i].variables);
        assert_string_equal(rank.launcher, cases[i].launcher);
        assert_int_equal(rank.number, cases[i].number);
        assert_int_equal(rank.world_size, cases[i].world_size);
    }
}

static void a_program_on_its_own_has_no_rank(void **state G_GNUC_UNUSED)
{
    static const char *const cases[] = {
        "SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_JOB_ID=7", /* A batch script. */
        "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",
        "RANK=1 WORLD_SIZE=2",
        "PMI_RANK=2 PMI_SIZE=2",
        "PMI_RANK=first PMI_SIZE=2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(rank_of(cases[i]).world_size, 0);
    }
}

static bool are_one_job(const char *one, const char *other)
{
    Rank ranks[] = {rank_of(one), rank_of(other)};
    return g_str_equal(ranks[0].job, ranks[1].job);
}

static void a_job_is_one_launch(void **state G_GNUC_UNUSED)
{
    assert_true(are_one_job(SLURM "SLURM_STEP_ID=0", "SLURM_PROCID=0 " SLURM "SLURM_STEP_ID=0"));
    assert_false(are_one_job(SLURM "SLURM_STEP_ID=0", SLURM "SLURM_STEP_ID=1"));
#define ONE_HOST TORCHRUN "LOCAL_WORLD_SIZE=2 TORCHELASTIC_ERROR_FILE="
    assert_true(are_one_job(ONE_HOST "/a/attempt_0/0/e", ONE_HOST "/a/attempt_0/1/e"));
    assert_false(are_one_job(ONE_HOST "/a/attempt_0/0/e", ONE_HOST "/b/attempt_0/0/e"));
#define TWO_HOSTS TORCHRUN "LOCAL_WORLD_SIZE=1 TORCHELASTIC_ERROR_FILE="
    assert_true(are_one_job(TWO_HOSTS "/a/attempt_0/0/e", TWO_HOSTS "/b/attempt_0/0/e"));
}

static void expect_name(int number, const char *expected)
{
    g_auto(RankName) name = {0};
    rank_name_init(&name, &(Rank){.number = number, .world_size = 12}, ".", "job");
    assert_string_equal(name.name, expected);
}

static void a_launch_with_no_id_steps_past_earlier_reports(void **state G_GNUC_UNUSED)
{
    const char *manifest = "{\"version\": 1, \"cells\": [], \"rank\": 10, \"world_size\": 12}";
    file_replace("job.rank10.nsys-rep", "", NULL);
    file_replace("job.rank10.nsys-rep.cellsight.json", manifest, NULL);
    expect_name(1, "job.rank1");
    expect_name(10, "job_2.rank10");
    /* Nothing says whose a bare report is. */
    folder_remove("job.rank10.nsys-rep.cellsight.json");
    expect_name(1, "job_2.rank1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_innermost_launcher_gives_the_rank),
        cmocka_unit_test(a_program_on_its_own_has_no_rank),
        cmocka_unit_test(a_job_is_one_launch),
        TEST_IN_FOLDER(a_launch_with_no_id_steps_past_earlier_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
