#include "report/loop_end.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* A statement, whose body is the deeper lines that follow. */
typedef struct {
    size_t indent;
    bool is_in_function;
    unsigned int loops; /* How many loops of that function it is, or lies in. */
    bool is_loop;
    uint32_t last_if; /* The line of its body's last statement so far, if that is an `if`. */
} Block;

typedef struct {
    unsigned int loops;
    uint32_t line;
} Best;

static bool starts_with_word(const char *code, const char *word)
{
    size_t length = strlen(word);
    return strncmp(code, word, length) == 0 && !g_ascii_isalnum(code[length]) &&
           code[length] != '_';
}

/* Closes the blocks that a statement with this indentation ends, and gives the one it lies in. */
static Block *close_blocks(GArray *blocks, size_t indent, Best *best)
{
    for (;; g_array_set_size(blocks, blocks->len - 1)) {
        Block *block = &g_array_index(blocks, Block, blocks->len - 1);
        if (blocks->len == 1 || block->indent < indent) {
            return block;
        }
        if (block->is_loop && block->is_in_function && block->last_if > 0 &&
            block->loops >= best->loops) {
            *best = (Best){block->loops, block->loops > best->loops ? block->last_if : 0};
        }
    }
}

uint32_t loop_end_line(const char *source, const char *function)
{
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    g_autofree char *definition = g_strconcat("def ", function, NULL);
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(Block));
    g_array_append_vals(blocks, &(Block){.is_in_function = g_str_equal(function, "<module>")}, 1);
    Best best = {0};
    for (uint32_t i = 0; lines[i] != NULL; i++) {
        size_t indent = strspn(lines[i], " \t\r");
        const char *code = lines[i] + indent;
        if (*code == '\0' || strchr("#)]}", *code)) {
            continue;
        }
        code +=
            starts_with_word(code, "async") ? strlen("async") + (code[strlen("async")] == ' ') : 0;
        Block *outer = close_blocks(blocks, indent, &best);
        if (!starts_with_word(code, "elif") && !starts_with_word(code, "else")) {
            outer->last_if = starts_with_word(code, "if") ? i + 1 : 0;
        }
        bool is_loop = starts_with_word(code, "for") || starts_with_word(code, "while");
        Block block = {indent, outer->is_in_function, outer->loops + is_loop, is_loop, 0};
        if (starts_with_word(code, "def")) {
            block.is_in_function = starts_with_word(code, definition);
            block.loops = 0;
        }
        g_array_append_val(blocks, block);
    }
    close_blocks(blocks, 0, &best);
    return best.line;
}
