#include "report/present/share/drawn_flame.h"

#include "report/analysis/stacks/call_tree.h"
#include "report/format.h"

/* A function with less than one such part of the time is left out. */
#define PARTS 300
#define NODES_MAX 1500
#define NAMED_SHARE 0.02
/* Native code is told apart by its library. */
#define SHADES 4
#define LEVEL_PX 19
#define PERCENT 100

typedef struct {
    int64_t next_ns; /* Where its next callee starts. */
    int level;
} Placed;

static void add_graph(Markup *markup, const CallTree *tree)
{
    size_t count = MIN(tree->nodes->len, markup_room(markup, NODES_MAX));
    g_autofree Placed *placed = g_new0(Placed, count + 1);
    Placed root = {0, -1};
    double whole_ns = (double)MAX(tree->total_ns, 1);
    int levels = 0;
    markup_add(markup, "<div class=\"flame\">");
    for (size_t i = 0; i < count; i++) {
        const TreeNode *node = list_item(tree->nodes, i);
        Placed *parent = node->parent == NO_NUMBER ? &root : &placed[node->parent];
        placed[i] = (Placed){parent->next_ns, parent->level + 1};
        parent->next_ns += node->total_ns;
        levels = placed[i].level + 1;
        const char *file = markup_quote(markup, censor_path(node->name.file));
        bool has_room = (double)node->total_ns >= NAMED_SHARE * whole_ns;
        markup_add(markup,
                   "<i class=\"%s-code shade-%u\" style=\"left:%.2f%%;width:%.2f%%;top:%dpx\" "
                   "title=\"%s (%s) · %s, %s\">%s</i>",
                   node->name.kind, g_str_hash(file) % SHADES,
                   PERCENT * (double)placed[i].next_ns / whole_ns,
                   PERCENT * (double)node->total_ns / whole_ns, placed[i].level * LEVEL_PX,
                   markup_quote(markup, node->name.function), file, format_ns(node->total_ns).text,
                   format_share((double)node->total_ns, whole_ns).text,
                   has_room ? markup_quote(markup, node->name.short_name) : "");
    }
    markup_add(markup, "<div style=\"height:%dpx\"></div></div>\n", levels * LEVEL_PX);
    markup_left_out(markup, tree->nodes->len - count, "calls further down");
}

void drawn_flame_add(Markup *markup, const Subject *subject)
{
    TreeQuery query = {.window = REPORT_WHOLE, .width_px = PARTS};
    const CallTree *tree = call_tree(markup->pool, subject, &query, NULL);
    if (tree == NULL || tree->nodes->len == 0) {
        return;
    }
    markup_section(markup, "Flame graph");
    markup_add(markup,
               "<p class=\"note\">Each function lies under its caller, as wide as its share of the "
               "%s that were sampled. <i class=\"key user-code\"></i> Own code "
               "<i class=\"key library-code\"></i> Libraries "
               "<i class=\"key native-code\"></i> Native code</p>\n",
               format_ns(tree->total_ns).text);
    add_graph(markup, tree);
    if (tree->has_python && tree->has_native) {
        query.native = true;
        markup_add(markup, "<details><summary>With native code</summary>");
        add_graph(markup, call_tree(markup->pool, subject, &query, NULL));
        markup_add(markup, "</details>\n");
    }
}
