#include "program/program_plan.h"

#include "base/json.h"
#include "program/mpi_library.h"
#include "tools/machine.h"

/* As in capture/nsys.c. */
#define DEFAULT_TRACE "cuda,nvtx,osrt"

static bool starts_mpi(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    return g_regex_match_simple("^(mpirun|mpiexec|orterun|prterun)\\b", name, G_REGEX_RAW, 0);
}

/* Takes `*list`. */
static void lay_over(GStrv *list, char *const *chosen)
{
    g_auto(GStrv) defaults = *list;
    *list = flags_merge(defaults, chosen);
}

/* Who waits for whom shows only in MPI's calls. */
static void trace_mpi(GStrv *launch, const ProgramOrder *order)
{
    if (!order->rank.may_use_mpi && !starts_mpi(order->command[0])) {
        return;
    }
    const char *traced = flags_value(*launch, "--trace");
    traced = traced != NULL ? traced : DEFAULT_TRACE;
    if (g_str_equal(traced, "none")) {
        return;
    }
    if (!mpi_library_exists(order->rank.mpi)) {
        /* Most programs under srun have no MPI. */
        if (order->rank.number == 0 && (order->rank.mpi != NULL || !order->rank.may_use_mpi)) {
            g_printerr("cellsight: MPI's calls are not traced, as libmpi.so was not found. Add its "
                       "folder to LD_LIBRARY_PATH.\n");
        }
        return;
    }
    g_autofree char *trace =
        g_strconcat("--trace=", traced, strstr(traced, "mpi") != NULL ? "" : ",mpi", NULL);
    g_autofree char *whose = order->rank.mpi != NULL && flags_value(*launch, "--mpi-impl") == NULL
                                 ? g_strconcat("--mpi-impl=", order->rank.mpi, NULL)
                                 : NULL;
    lay_over(launch, (char *const[]){trace, whose, NULL});
}

static bool choose_flags(Plan *plan, const ProgramOrder *order, const json_t *settings,
                         Error **error)
{
    const char *name = tool_name(order->tool);
    g_auto(GStrv) configured =
        flags_split(json_object_get(json_object_get(settings, name), "args"), error);
    if (configured == NULL ||
        !flags_parse(&plan->flags, plan->tool, FLAGS_FOR_PROGRAM, configured, error)) {
        return error_prefix(error, "In the setting %s.args: ", name);
    }
    g_auto(Flags) own = {0};
    if (!flags_parse(&own, plan->tool, FLAGS_FOR_PROGRAM, order->args, error)) {
        return false;
    }
    if (order->tool == TOOL_NSYS && flags_value(own.launch, "--trace") == NULL) {
        trace_mpi(&plan->flags.launch, order);
    }
    lay_over(&plan->flags.launch, own.launch);
    lay_over(&plan->flags.capture, own.capture);
    g_free(plan->flags.name);
    plan->flags.name = g_steal_pointer(&own.name);
    plan->args = flags_merge(plan->flags.launch, plan->flags.capture);
    return true;
}

bool program_plan_init(Plan *plan, const ProgramOrder *order, const json_t *settings, Error **error)
{
    ToolPaths paths = SETTINGS_TOOL_PATHS(settings);
    plan->tool = tool_find(order->tool, &paths, error);
    return plan->tool != NULL && tool_check_version(plan->tool, error) &&
           choose_flags(plan, order, settings, error) &&
           (order->tool != TOOL_NCU ||
            (machine_check_driver(plan->tool, error) && machine_check_counters(error)));
}
