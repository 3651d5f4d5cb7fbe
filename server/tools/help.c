#include "tools/help.h"

#include <string.h>

#include "tools/ask.h"

/* Longer than any flag; it bounds the work of a suggestion. */
#define NAME_BYTES_MAX 64

/* "\t(Deprecated) -b, --backtrace=" and "\t--nvtx-domain-[include|exclude]=". */
#define NSYS_HEADING                                                                               \
    "^(?:\\t| {1,8})(?:\\(\\w+\\) )?(?:-(?<letter>\\w), )?(?<name>--[\\w-]+)"                      \
    "(?:\\[(?<endings>\\w+\\|\\w+)\\])?(?:=\\S*|=<.*|\\s*)$"
/* "  -p [ --port ] arg (=49152)   Base port" and "  --csv   Use". */
#define NCU_HEADING                                                                                \
    "^  (?:-(?<letter>\\w) \\[ )?(?<name>--[\\w-]+)(?: \\])?"                                      \
    "(?: (?<value>arg|\\[=arg\\S*)(?: \\(=\\S*\\))?)?(?<about>\\s.*|)$"

static void option_destroy(void *data)
{
    Option *option = data;
    g_free(option->name);
    g_string_free(option->about, true);
    g_free(option);
}

/* The lines that describe the option whose heading precedes `lines`. */
static GString *read_about(const char *first, char *const *lines, const GRegex *heading)
{
    GString *about = g_string_new(first);
    for (; *lines != NULL && (**lines == '\0' || g_ascii_isspace(**lines)) &&
           !g_regex_match(heading, *lines, 0, NULL);
         lines++) {
        g_autofree char *line = g_strstrip(g_strdup(*lines));
        if (*line != '\0') {
            g_string_append_printf(about, "%s%s", about->len ? " " : "", line);
        }
    }
    return about;
}

static char *group(const GMatchInfo *match, const char *name)
{
    char *text = g_match_info_fetch_named(match, name);
    return text ? g_strstrip(text) : g_strdup("");
}

static ValueUse value_use(ToolKind kind, const char *marker, const char *about)
{
    if (kind == TOOL_NSYS) {
        return strstr(about, "If no value is given") ? VALUE_OPTIONAL : VALUE_REQUIRED;
    }
    if (*marker == '\0') {
        return VALUE_NONE;
    }
    return *marker == '[' ? VALUE_OPTIONAL : VALUE_REQUIRED;
}

static void add_options(Help *help, Place place, const GMatchInfo *match, char *const *following)
{
    g_autofree char *stem = group(match, "name");
    g_autofree char *letter = group(match, "letter");
    g_autofree char *marker = group(match, "value");
    g_autofree char *first = group(match, "about");
    g_autofree char *choice = group(match, "endings");
    g_auto(GStrv) endings = g_strsplit(choice, "|", 0);
    for (unsigned i = 0; i < MAX(1, g_strv_length(endings)); i++) {
        g_autofree char *name = g_strconcat(stem, endings[i], NULL);
        if (help_find(help, name) != NULL) {
            continue;
        }
        GString *about = read_about(first, following, g_match_info_get_regex(match));
        Option *option = g_new(Option, 1);
        *option = (Option){
            .name = g_steal_pointer(&name),
            .letter = *letter,
            .place = place,
            .value = value_use(help->kind, marker, about->str),
            .withdrawn = strstr(about->str, "switch is no longer supported") != NULL,
            .about = about,
        };
        g_ptr_array_add(help->options, option);
    }
}

static void read_text(Help *help, Place place, const char *text)
{
    g_autoptr(GRegex) heading =
        g_regex_new(help->kind == TOOL_NSYS ? NSYS_HEADING : NCU_HEADING, 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 0);
    for (char **line = lines; *line != NULL; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(heading, *line, 0, &match)) {
            add_options(help, place, match, line + 1);
        }
    }
}

Help *help_parse(ToolKind kind, const char *launch_text, const char *start_text)
{
    Help *help = g_new(Help, 1);
    *help = (Help){.kind = kind, .options = g_ptr_array_new_with_free_func(option_destroy)};
    /* `start` goes first, since `launch` still lists the flags that have moved there. */
    read_text(help, PLACE_CAPTURE, start_text);
    read_text(help, PLACE_LAUNCH, launch_text);
    return help;
}

Help *help_load(const Tool *tool, Error **error)
{
    if (tool->kind == TOOL_NCU) {
        g_autofree char *text = ask_tool((const char *const[]){tool->path, "--help", NULL}, error);
        return text ? help_parse(TOOL_NCU, text, NULL) : NULL;
    }
    g_autofree char *launch =
        ask_tool((const char *const[]){tool->path, "launch", "--help", NULL}, error);
    g_autofree char *start =
        launch ? ask_tool((const char *const[]){tool->path, "start", "--help", NULL}, error) : NULL;
    return start ? help_parse(TOOL_NSYS, launch, start) : NULL;
}

const Option *help_find(const Help *help, const char *name)
{
    for (unsigned i = 0; i < help->options->len; i++) {
        const Option *option = help->options->pdata[i];
        if (g_str_equal(option->name, name)) {
            return option;
        }
    }
    return NULL;
}

const Option *help_find_letter(const Help *help, char letter)
{
    for (unsigned i = 0; i < help->options->len; i++) {
        const Option *option = help->options->pdata[i];
        if (letter != '\0' && option->letter == letter) {
            return option;
        }
    }
    return NULL;
}

/* Levenshtein's distance, over the first NAME_BYTES_MAX bytes. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t length = strnlen(to, NAME_BYTES_MAX);
    size_t row[NAME_BYTES_MAX + 1];
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < NAME_BYTES_MAX && from[i] != '\0'; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(from[i]) != to[j - 1]);
            size_t shifted = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(replaced, shifted);
        }
    }
    return row[length];
}

static char *suggest(const Help *help, const char *name)
{
    const Option *nearest = NULL;
    size_t best = 2 + (strnlen(name, NAME_BYTES_MAX) / 5);
    for (unsigned i = 0; i < help->options->len; i++) {
        const Option *option = help->options->pdata[i];
        size_t distance = edit_distance(name, option->name);
        if (distance < best) {
            best = distance;
            nearest = option;
        }
    }
    if (nearest != NULL) {
        return g_strdup_printf("Did you mean %s?", nearest->name);
    }
    return g_strdup(help->kind == TOOL_NSYS
                        ? "`nsys launch --help` and `nsys start --help` list the flags."
                        : "`ncu --help` lists the flags.");
}

const Option *help_complete(const Help *help, const char *name, Error **error)
{
    const Option *found = NULL;
    unsigned count = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < help->options->len; i++) {
        const Option *option = help->options->pdata[i];
        if (g_str_has_prefix(option->name, name)) {
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", option->name);
            found = option;
        }
    }
    if (count == 1) {
        return found;
    }
    if (count == 0) {
        g_autofree char *hint = suggest(help, name);
        error_set(error, ERROR_INVALID, "unknown_flag", hint, "This %s has no flag %.100s.",
                  tool_name(help->kind), name);
    } else {
        error_set(error, ERROR_INVALID, "ambiguous_flag", "Spell the flag out.",
                  "%s could mean any of %s.", name, names->str);
    }
    return NULL;
}

bool option_is_boolean(const Option *option)
{
    return strstr(option->about->str, "Possible values are 'true' or 'false'") != NULL;
}

void help_destroy(Help *help)
{
    if (help != NULL) {
        g_ptr_array_unref(help->options);
        g_free(help);
    }
}
