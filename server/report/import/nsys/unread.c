#include "report/import/nsys/unread.h"

#include "report/import/nsys/readers.h"

#define UNREAD_TABLES_MAX 100

/* They hold no events. The generic events of a full export repeat the GPU's metrics. */
#define DESCRIBING                                                                                 \
    "^(sqlite_|ENUM_|TARGET_INFO_|ANALYSIS_|NVTX_(PAYLOAD|SCOPES)|GENERIC_EVENT_|MPI_(RANKS|COMM)" \
    "|"                                                                                            \
    "UCP_WORKERS|NIC_ID|NET_IB_DEVICE|ProcessStreams|StringIds|Unwind)|META_DATA"

void draft_note_unread_tables(Draft *draft)
{
    g_autoptr(GRegex) describing = g_regex_new(DESCRIBING, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) known = readers_tables(false);
    g_auto(GStrv) tables = export_db_tables(draft->db);
    g_autoptr(GString) unread = g_string_new(NULL);
    for (size_t i = 0, count = 0; tables[i] && count < UNREAD_TABLES_MAX; i++) {
        bool repeats_metrics = draft->counters->len > 0 && g_str_equal(tables[i], "GENERIC_EVENTS");
        if (!g_strv_contains((const char *const *)known, tables[i]) && !repeats_metrics &&
            !g_regex_match(describing, tables[i], 0, NULL) &&
            export_db_has_rows(draft->db, tables[i])) {
            g_string_append_printf(unread, "%s%s", count++ > 0 ? " " : "", tables[i]);
        }
    }
    draft->recording.unread_tables = unread->len > 0 ? draft_text(draft, unread->str) : NO_ID;
}
