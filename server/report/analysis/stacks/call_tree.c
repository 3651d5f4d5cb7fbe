#include "report/analysis/stacks/call_tree.h"

#include <stdlib.h>
#include <string.h>

#include "base/needle.h"
#include "report/shape.h"

#define DECIMAL 10

/* A stack, with its frame at the level being divided. */
typedef struct {
    const TimedStack *stack;
    uint32_t function; /* NO_ID if the stack has ended. */
    uint32_t frame;
} Member;

/* The stacks that pass through a node. */
typedef struct {
    Member *members;
    size_t count;
    size_t depth; /* Of the node's children. */
    int64_t total_ns;
    uint32_t frame;
} Branch;

typedef struct {
    Pool *pool;
    const Subject *subject;
    const NsysIndex *index;
    const TreeQuery *query;
    const StackMap *map;
    TimedStacks all;
    GArray *focus;    /* Of functions. */
    bool *matches;    /* By frame. */
    GArray *branches; /* One for each node. */
    int64_t least_ns;
    CallTree *tree;
} Grower;

static bool read_focus(Grower *grower, Error **error)
{
    g_auto(GStrv) words = g_strsplit(grower->query->focus ? grower->query->focus : "", ",", -1);
    for (char **word = words; *word != NULL; word++) {
        guint64 frame = 0;
        if (!g_ascii_string_to_unsigned(*word, DECIMAL, 0, NO_ID, &frame, NULL) ||
            frame >= index_count(grower->index, SECTION_FRAMES)) {
            return error_set(error, ERROR_INVALID, "invalid_field",
                             "Give the `frame` of each node from the top down, with commas.",
                             "`focus` is not a list of this report's frames.");
        }
        uint32_t function = stack_map_function(grower->map, (uint32_t)frame);
        g_array_append_val(grower->focus, function);
    }
    return true;
}

static bool frame_matches(const NsysIndex *index, const Frame *frame, const Needle *needle)
{
    TextId file = frame_is_native(frame) ? frame->module : frame->file;
    g_autofree char *text =
        g_strjoin("\n", index_text(index, frame->function), index_text(index, file), NULL);
    return needle_match(needle, text) != MATCH_NONE;
}

/* Marks the frames that match, and returns the time of the stacks that have one. */
static int64_t search(Grower *grower)
{
    const NsysIndex *index = grower->index;
    g_autoptr(Needle) needle = needle_create(grower->query->text);
    for (uint32_t id = 0; id < index_count(index, SECTION_FRAMES); id++) {
        uint32_t function = stack_map_function(grower->map, id);
        grower->matches[id] = function < id ? grower->matches[function]
                                            : frame_matches(index, index_frame(index, id), needle);
    }
    int64_t matched_ns = 0;
    for (guint i = 0; i < grower->all.stacks->len; i++) {
        const TimedStack *stack = &g_array_index(grower->all.stacks, TimedStack, i);
        bool found = false;
        for (size_t nth = 0; nth < stack->depth && !found; nth++) {
            found = grower->matches[timed_stack_frame(&grower->all, stack, nth)];
        }
        matched_ns += found ? stack->time_ns : 0;
    }
    return matched_ns;
}

static int compare_members(const void *left, const void *right)
{
    const Member *a = left;
    const Member *b = right;
    int order = compare_numbers(a->function, b->function);
    return order != 0 ? order : compare_numbers(a->frame, b->frame);
}

/* Sorts a branch's stacks by their next frame. Returns the time of those that have none. */
static int64_t step_down(const Grower *grower, const Branch *branch)
{
    int64_t ended_ns = 0;
    bool sorted = true;
    for (size_t i = 0; i < branch->count; i++) {
        Member *member = &branch->members[i];
        const TimedStack *stack = member->stack;
        member->function = member->frame = NO_ID;
        if (branch->depth < stack->depth) {
            size_t nth =
                grower->query->bottom_up ? branch->depth : stack->depth - 1 - branch->depth;
            member->frame = timed_stack_frame(&grower->all, stack, nth);
            member->function = stack_map_function(grower->map, member->frame);
        } else {
            ended_ns += stack->time_ns;
        }
        sorted = sorted && (i == 0 || compare_members(member - 1, member) <= 0);
    }
    if (!sorted) {
        qsort(branch->members, branch->count, sizeof(Member), compare_members);
    }
    return ended_ns;
}

/* The branch of the function that `parent`'s member at `first` has. */
static Branch take_branch(const Branch *parent, size_t first)
{
    Member *members = &parent->members[first];
    Branch branch = {.members = members, .depth = parent->depth + 1};
    int64_t line_ns = 0;
    int64_t most_ns = -1;
    for (size_t i = 0; first + i < parent->count && members[i].function == members->function; i++) {
        bool same_line = i > 0 && members[i].frame == members[i - 1].frame;
        line_ns = (same_line ? line_ns : 0) + members[i].stack->time_ns;
        if (line_ns > most_ns) {
            most_ns = line_ns;
            branch.frame = members[i].frame;
        }
        branch.total_ns += members[i].stack->time_ns;
        branch.count++;
    }
    return branch;
}

static int compare_branches(const void *left, const void *right)
{
    return compare_numbers(((const Branch *)right)->total_ns, ((const Branch *)left)->total_ns);
}

/* Adds the children of the node at `position`, whose branch is `parent`. Returns its self time. */
static int64_t add_children(Grower *grower, Branch parent, int64_t position)
{
    int64_t self_ns = step_down(grower, &parent);
    const GArray *focus = grower->focus;
    if (parent.depth == focus->len) {
        grower->least_ns = (parent.total_ns - 1) / grower->query->width_px + 1;
    }
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(Branch));
    for (size_t first = 0; first < parent.count && parent.members[first].function != NO_ID;) {
        Branch child = take_branch(&parent, first);
        first += child.count;
        if (parent.depth < focus->len
                ? child.members->function == g_array_index(focus, uint32_t, parent.depth)
                : child.total_ns >= grower->least_ns) {
            g_array_append_val(children, child);
        }
    }
    g_array_sort(children, compare_branches);
    for (guint i = 0; i < children->len; i++) {
        const Branch *child = &g_array_index(children, Branch, i);
        const Frame *frame = index_frame(grower->index, child->frame);
        TreeNode node = {
            .name = function_name(grower->pool, grower->index, child->frame),
            .parent = position,
            .frame = child->frame,
            .line = frame_line(grower->subject, frame),
            .total_ns = child->total_ns,
            .matches = grower->matches[child->frame],
        };
        g_array_append_val(grower->tree->nodes, node);
        g_array_append_vals(grower->branches, child, 1);
    }
    return self_ns;
}

CallTree *call_tree(Pool *pool, const Subject *subject, const TreeQuery *query, Error **error)
{
    const NsysIndex *index = subject->nsys;
    g_autoptr(Pool) scratch = pool_create();
    g_autofree bool *matches = g_new0(bool, index_count(index, SECTION_FRAMES) + 1);
    CallTree *tree = pool_new(pool, CallTree);
    Grower grower = {
        .pool = pool,
        .subject = subject,
        .index = index,
        .query = query,
        .map = stack_map_create(scratch, index),
        .focus = pool_list(scratch, sizeof(uint32_t)),
        .matches = matches,
        .branches = pool_list(scratch, sizeof(Branch)),
        .tree = tree,
    };
    if (!read_focus(&grower, error)) {
        return NULL;
    }
    tree->has_python = index_has_frames(index, true);
    tree->has_native = index_has_frames(index, false);
    grower.all = timed_stacks(scratch, index, grower.map, query->window,
                              query->native || !tree->has_python ? FRAMES_ALL : FRAMES_PYTHON);
    tree->nodes = pool_list(pool, sizeof(TreeNode));
    tree->total_ns = grower.all.total_ns;
    tree->threads = grower.all.threads;
    tree->matched_ns = query->text && query->text[0] != '\0' ? search(&grower) : NO_NUMBER;

    size_t count = grower.all.stacks->len;
    g_autofree Member *members = g_new0(Member, count + 1);
    for (size_t i = 0; i < count; i++) {
        members[i].stack = &g_array_index(grower.all.stacks, TimedStack, i);
    }
    add_children(&grower, (Branch){members, count, 0, tree->total_ns, NO_ID}, NO_NUMBER);
    for (guint i = 0; i < tree->nodes->len; i++) {
        int64_t self_ns = add_children(&grower, g_array_index(grower.branches, Branch, i), i);
        g_array_index(tree->nodes, TreeNode, i).self_ns = self_ns;
    }
    return tree;
}
