#include "report/import/nsys/readers.h"

#define LIST_READER(name, word, timed, reader, ...) &(reader),

/* Within a stage they run in this order. One that reads several kinds is listed for each. */
static const Reader *const readers[] = {&recording_reader,
                                        &environment_reader,
                                        &own_threads_reader,
                                        &native_stacks_reader,
                                        &devices_reader,
                                        &switches_reader,
                                        &samples_reader,
                                        &counters_reader,
                                        &owner_names_reader,
                                        &ranks_reader,
                                        FOR_EACH_EVENT_KIND(LIST_READER, LIST_READER)};

static bool is_listed_earlier(size_t position)
{
    for (size_t i = 0; i < position; i++) {
        if (readers[i] == readers[position]) {
            return true;
        }
    }
    return false;
}

static void add_tables(GPtrArray *all, const char *list)
{
    g_auto(GStrv) tables = g_strsplit(list ? list : "", " ", -1);
    for (char **table = tables; *table; table++) {
        if (!g_ptr_array_find_with_equal_func(all, *table, g_str_equal, NULL)) {
            g_ptr_array_add(all, g_strdup(*table));
        }
    }
}

static GStrv list_tables(const Reader *const *some, size_t count, bool only_events)
{
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        add_tables(all, some[i]->event_tables);
        add_tables(all, only_events ? NULL : some[i]->other_tables);
    }
    g_ptr_array_add(all, NULL);
    return (GStrv)g_ptr_array_free(all, FALSE);
}

GStrv readers_tables(bool only_events)
{
    return list_tables(readers, G_N_ELEMENTS(readers), only_events);
}

void readers_run(Draft *draft)
{
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
            if (readers[i]->stage == stage && !is_listed_earlier(i)) {
                draft->named_tables = list_tables(&readers[i], 1, false);
                readers[i]->read(draft);
                g_clear_pointer(&draft->named_tables, g_strfreev);
            }
        }
    }
}
