/* A straggler among the ranks that one report holds. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/ranks/job.h"
#include "report/analysis/ranks/straggler.h"

void find_straggler(Evidence *evidence)
{
    g_autoptr(Pool) scratch = pool_create();
    const Job *job = job_of_report(scratch, evidence->subject);
    Straggler *straggler = job ? straggler_find(scratch, job, evidence->window) : NULL;
    if (straggler != NULL) {
        straggler->finding.place = window_clip(evidence->window, straggler->finding.place);
        findings_add(evidence->pool, evidence->findings, straggler->finding);
    }
}
