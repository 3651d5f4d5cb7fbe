/* Imports, which a process pays for once. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/findings/python_evidence.h"

void find_imports(Evidence *evidence)
{
    Pool *pool = evidence->pool;
    const CriticalPath *path = python_path(evidence);
    const GArray *slices = slices_select(pool, path->slices, DOING(IMPORT), NO_ID);
    if (!slices_cost(evidence, slices, PYTHON_CAUSE_SHARE)) {
        return;
    }
    const GArray *named = slices_of_top_line(pool, evidence->index, slices, DOING_ANYTHING);
    bool in_child = slices_count_owners(path, named).processes > 0;
    Claim claim = {.id = "one_time_cost", .title = "Imports take the time, once"};
    if (in_child) {
        claim.fix = "Each new process imports again. Keep the workers alive between runs, or "
                    "import less in them.";
    } else if (index_cells(evidence->index).count > 0) {
        claim.fix = "A process imports each module only once, so a second run is faster. To "
                    "profile the rest, import in an earlier cell or run the code a first time.";
    } else {
        claim.fix = "A program pays this at every start, however long its work is. Import only "
                    "what the run needs; `python -X importtime` lists what each module costs.";
    }
    OwnLine line = claim_slices(evidence, &claim, slices, named);
    add_finding(evidence, &claim, "%s is spent importing modules, most of all in %s.%s",
                slices_words(evidence, slices), own_line_words(pool, &line),
                slices_path_words(evidence, named));
}
