#include "report/index/stacks.h"

uint32_t sample_call_site(const NsysIndex *index, uint32_t sample)
{
    uint64_t site = (uint64_t)interval_value(index, sample);
    return site < index_count(index, SECTION_CALL_SITES) ? (uint32_t)site : NO_ID;
}

uint32_t call_site_caller(const NsysIndex *index, uint32_t site)
{
    const CallSite *item = index_item(index, SECTION_CALL_SITES, site);
    return item && item->caller < site ? item->caller : NO_ID;
}

uint32_t call_site_frame(const NsysIndex *index, uint32_t site)
{
    const CallSite *item = index_item(index, SECTION_CALL_SITES, site);
    return item && item->frame < index_count(index, SECTION_FRAMES) ? item->frame : NO_ID;
}

const Frame *index_frame(const NsysIndex *index, size_t frame)
{
    static const Frame blank = {NO_ID, NO_ID, NO_ID, NO_ID, 0, NO_ID, OWNER_LIBRARY};
    const Frame *item = index_item(index, SECTION_FRAMES, frame);
    return item ? item : &blank;
}

GStrv nsys_sampled_files(const NsysIndex *index)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    bool any = false;
    for (size_t i = 0; i < index_count(index, SECTION_FRAMES); i++) {
        const Frame *frame = index_frame(index, i);
        const char *path = index_optional_text(index, frame->path);
        any |= path != NULL;
        if (path && frame->owner == OWNER_USER && g_hash_table_add(seen, (char *)path)) {
            g_strv_builder_add(files, path);
        }
    }
    bool whole = any && index->overview.losses[LOSS_UNREADABLE_SAMPLE] == 0;
    return whole ? g_strv_builder_end(files) : NULL;
}
