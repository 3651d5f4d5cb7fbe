/* Threads that take turns, as only one at a time can run Python. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/findings/python_evidence.h"

/* More than other causes need, as nsys's sampler makes threads wait for the GIL too. */
#define GIL_SHARE 0.35

void find_gil_contention(Evidence *evidence)
{
    Pool *pool = evidence->pool;
    const CriticalPath *path = python_path(evidence);
    if (!slices_cost(evidence, path->gil_waits, GIL_SHARE)) {
        return;
    }
    /* A thread that only wakes up now and then waits for the GIL too, but it is not the cause. */
    const GArray *named =
        slices_of_top_line(pool, evidence->index, path->time.slices, DOING(COMPUTE) | DOING(GIL));
    Claim claim = {
        .id = "gil_contention",
        .title = "Threads take turns on the GIL",
        .fix = "Only one thread at a time runs Python, so more threads do not make it faster. Use "
               "processes (`ProcessPoolExecutor`), or move the work into code that releases the "
               "GIL, such as NumPy on large arrays or Numba with `nogil=True`.",
    };
    OwnLine line = claim_slices(evidence, &claim, path->gil_waits, named);
    int64_t threads = slices_count_owners(path, named).threads;
    add_finding(evidence, &claim,
                "For %s, a thread waits for the GIL while another runs Python. The most time goes "
                "to %s%s.",
                slices_words(evidence, path->gil_waits), own_line_words(pool, &line),
                threads > 1 ? pool_printf(pool, ", on %d threads", (int)threads) : "");
}
