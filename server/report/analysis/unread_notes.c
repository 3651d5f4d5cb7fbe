#include "report/analysis/unread_notes.h"

/* Nearly every report has these, which only add detail to calls that are read. */
#define DETAIL_TABLES "_KIND_(SYNCHRONIZATION|CUDA_EVENT)$|_CALLCHAINS$|^CUDA_GRAPH_|_POOL_EVENTS$"

static void warn(Summary *summary, const char *text)
{
    g_array_append_vals(summary->warnings, (const void *)&text, 1);
}

void note_unread(Pool *pool, const NsysIndex *index, Summary *summary)
{
    const Recording *recording = &index->overview.recording;
    if (recording->unknown_schema != NO_ID) {
        warn(summary,
             pool_printf(pool,
                         "The export has version %s of nsys's schema, which Cellsight does not "
                         "know, so events may be missing or misread. Upgrade Cellsight.",
                         index_text(index, recording->unknown_schema)));
    }
    summary->unread_tables = pool_list(pool, sizeof(char *));
    g_auto(GStrv) tables = g_strsplit(index_text(index, recording->unread_tables), " ", -1);
    g_autoptr(GString) notable = g_string_new(NULL);
    for (char **table = tables; *table; table++) {
        const char *name = pool_text(pool, *table);
        g_array_append_vals(summary->unread_tables, (const void *)&name, 1);
        if (!g_regex_match_simple(DETAIL_TABLES, name, G_REGEX_RAW, 0)) {
            g_string_append_printf(notable, "%s%s", notable->len > 0 ? ", " : "", name);
        }
    }
    if (notable->len > 0) {
        warn(summary, pool_printf(pool,
                                  "The report also holds %s, which Cellsight does not read. Open "
                                  "it in Nsight Systems to see them.",
                                  notable->str));
    }
}
