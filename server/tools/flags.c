#include "tools/flags.h"

#include <string.h>

#include "base/json.h"
#include "base/limits.h"
#include "tools/rules.h"
#include "tools/trial.h"

/* One flag as the user gave it. */
typedef struct {
    const Option *option;
    const char *value; /* NULL if none. */
} Given;

typedef struct {
    const Help *help;
    FlagUse use;
    char *const *words; /* What is left to read. */
    GPtrArray *launch;
    GPtrArray *capture;
    const char *name;
} Sorter;

static bool check_words(const json_t *array, Error **error)
{
    int64_t bytes = 0;
    size_t i = 0;
    const json_t *word = NULL;
    json_array_foreach (array, i, word) {
        if (!json_is_string(word) || strlen(json_string_value(word)) != json_string_length(word)) {
            return error_set(error, ERROR_INVALID, "invalid_args",
                             "Give a string as typed in a shell, or an array of strings.",
                             "`args` must hold only text.");
        }
        bytes += (int64_t)json_string_length(word) + 1;
    }
    return bytes <= LIMIT_ARGS_BYTES ||
           error_set(error, ERROR_TOO_LARGE, "args_too_long", "Give fewer or shorter flags.",
                     "`args` is longer than %" G_GINT64_FORMAT " bytes.", LIMIT_ARGS_BYTES);
}

GStrv flags_split(const json_t *args, Error **error)
{
    if (args == NULL || json_is_null(args)) {
        return g_new0(char *, 1);
    }
    if (json_is_array(args)) {
        return check_words(args, error) ? json_to_strv(args) : NULL;
    }
    g_autoptr(json_t) alone = json_pack("[o]", json_deep_copy(args));
    if (!check_words(alone, error)) {
        return NULL;
    }
    /* Text from a web page or from Windows has blanks that a shell would not split at. */
    g_autoptr(GString) typed = g_string_new(json_string_value(args));
    g_string_replace(typed, "\u00a0", " ", 0);
    g_string_replace(typed, "\r", "", 0);
    GStrv words = NULL;
    g_autoptr(GError) cause = NULL;
    if (g_shell_parse_argv(typed->str, NULL, &words, &cause)) {
        return words;
    }
    if (g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING)) {
        return g_new0(char *, 1);
    }
    error_set(error, ERROR_INVALID, "invalid_args", "Quote the flags as in a shell.",
              "The flags end inside a quotation or after a backslash.");
    return NULL;
}

static bool refuse(const char *name, const Rule *rule, Error **error)
{
    return error_set(error, ERROR_INVALID, "flag_refused", rule->instead, "%s is refused: %s.",
                     name, rule->why);
}

static const Rule *find_rule(const Sorter *sorter, const char *name)
{
    return (sorter->use == FLAGS_FOR_PROGRAM ? rule_for_program : rule_for)(sorter->help->kind,
                                                                            name);
}

/* `name` is "--trace", an abbreviation, or "-t". */
static const Option *look_up(const Sorter *sorter, const char *name, Error **error)
{
    const Help *help = sorter->help;
    bool is_long = name[1] == '-';
    const Option *option = is_long ? help_find(help, name) : help_find_letter(help, name[1]);
    if (option != NULL) {
        return option;
    }
    const Rule *rule = find_rule(sorter, name);
    if (rule->kind == RULE_REFUSED) {
        refuse(name, rule, error);
        return NULL;
    }
    return help_complete(help, name, error);
}

static bool read_flag(Sorter *sorter, Given *given, Error **error)
{
    const char *word = *sorter->words++;
    bool is_long = g_str_has_prefix(word, "--");
    if (word[0] != '-' || !g_ascii_isalnum(word[is_long ? 2 : 1])) {
        error_set(error, ERROR_INVALID, "invalid_args",
                  "Give flags only, as --name=value, with no command or program. Quote a value "
                  "that has spaces.",
                  "\"%.100s\" is neither a flag nor the value of one.", word);
        return false;
    }
    size_t length = is_long ? strcspn(word, "=") : 2;
    g_autofree char *name = g_strndup(word, length);
    given->option = look_up(sorter, name, error);
    if (given->option == NULL) {
        return false;
    }
    if (word[length] != '\0') {
        given->value = word + length + (is_long ? 1 : 0);
    } else if (given->option->value == VALUE_REQUIRED && *sorter->words != NULL) {
        given->value = *sorter->words++;
    }
    return true;
}

static bool check_value(const Given *given, const Rule *rule, Error **error)
{
    const Option *option = given->option;
    const char *value = given->value;
    const char *fault = NULL;
    if (option->value == VALUE_NONE) {
        fault = value ? "takes no value" : NULL;
    } else if (value == NULL) {
        fault = option->value == VALUE_REQUIRED ? "needs a value" : NULL;
    } else if (*value == '\0' || (rule->kind == RULE_NAME && *value == '-')) {
        fault = "needs a value";
    } else if (option_is_boolean(option) && !g_str_equal(value, "true") &&
               !g_str_equal(value, "false")) {
        fault = "takes true or false";
    } else if (g_str_equal(option->name, "--clock-control") && g_str_equal(value, "reset")) {
        fault = "cannot be reset here, since ncu would exit without starting the kernel";
    }
    if (fault == NULL) {
        return true;
    }
    g_autofree char *hint = g_strdup_printf("%s: %.400s", option->name, option->about->str);
    return error_set(error, ERROR_INVALID, "invalid_flag_value", hint, "%s %s.", option->name,
                     fault);
}

static bool check_use(const Sorter *sorter, const Option *option, const Rule *rule, Error **error)
{
    if (rule->kind == RULE_FILTER) {
        return true;
    }
    const char *tool = tool_name(sorter->help->kind);
    bool for_capture = rule->kind == RULE_CAPTURE_ONLY || rule->kind == RULE_NAME;
    bool for_enable =
        rule->kind == RULE_ENABLE_ONLY || (!for_capture && option->place == PLACE_LAUNCH);
    if (for_capture && sorter->use == FLAGS_FOR_ENABLE) {
        g_autofree char *hint = g_strdup_printf(
            "Give it when profiling cells: to `%%%%%s` or `%%%s start`, or in Run and profile "
            "selected cells.",
            tool, tool);
        return error_set(error, ERROR_INVALID, "flag_misplaced", hint,
                         "%s acts on one capture, so it cannot be given when enabling%s%s.",
                         option->name, rule->why ? ": " : "", rule->why ? rule->why : "");
    }
    if (for_enable && sorter->use == FLAGS_FOR_CAPTURE) {
        g_autofree char *hint = g_strdup_printf("Give it when enabling: in Profiling with %s, or "
                                                "to `%%%s enable` followed by a restart.",
                                                tool_title(sorter->help->kind), tool);
        return error_set(error, ERROR_INVALID, "flag_misplaced", hint,
                         "%s holds for as long as the kernel runs, so it cannot be given for one "
                         "capture.",
                         option->name);
    }
    return true;
}

static bool keep(Sorter *sorter, const Given *given, const Rule *rule, Error **error)
{
    const Option *option = given->option;
    if (rule->kind == RULE_NAME) {
        bool first = sorter->name == NULL;
        sorter->name = given->value;
        return first || error_set(error, ERROR_INVALID, "invalid_flag_value", "Give one name.",
                                  "%s is given twice.", option->name);
    }
    bool captures = rule->kind == RULE_CAPTURE_ONLY || option->place == PLACE_CAPTURE ||
                    (rule->kind == RULE_FILTER && sorter->use == FLAGS_FOR_CAPTURE);
    if (captures && sorter->use != FLAGS_FOR_PROGRAM && given->value &&
        rule_takes_path(option->name) && *given->value != '/') {
        return error_set(error, ERROR_INVALID, "invalid_flag_value", "Give an absolute path.",
                         "%s is read outside the kernel, where a relative path has no meaning.",
                         option->name);
    }
    g_ptr_array_add(captures ? sorter->capture : sorter->launch,
                    g_strjoin("=", option->name, given->value, NULL));
    return true;
}

static bool sort_flag(Sorter *sorter, Error **error)
{
    Given given = {0};
    if (!read_flag(sorter, &given, error)) {
        return false;
    }
    const Option *option = given.option;
    const Rule *rule = find_rule(sorter, option->name);
    if (rule->kind == RULE_REFUSED) {
        return (rule->harmless && g_strcmp0(given.value, rule->harmless) == 0) ||
               refuse(option->name, rule, error);
    }
    if (option->withdrawn) {
        return error_set(error, ERROR_INVALID, "flag_refused", option->about->str,
                         "This %s no longer supports %s.", tool_name(sorter->help->kind),
                         option->name);
    }
    if (rule->kind == RULE_IMPLIED) {
        return check_value(&given, rule, error);
    }
    return check_use(sorter, option, rule, error) && check_value(&given, rule, error) &&
           keep(sorter, &given, rule, error);
}

static GStrv finish_list(GPtrArray *list)
{
    g_ptr_array_add(list, NULL);
    return (GStrv)g_ptr_array_free(list, false);
}

bool flags_sort(Flags *flags, const Help *help, FlagUse use, char *const *words, Error **error)
{
    Sorter sorter = {
        .help = help,
        .use = use,
        .words = words,
        .launch = g_ptr_array_new(),
        .capture = g_ptr_array_new(),
    };
    bool sound = true;
    while (sound && sorter.words != NULL && *sorter.words != NULL) {
        sound = sort_flag(&sorter, error);
    }
    *flags = (Flags){
        .launch = finish_list(sorter.launch),
        .capture = finish_list(sorter.capture),
        .name = g_strdup(sorter.name),
    };
    return sound;
}

bool flags_parse(Flags *flags, const Tool *tool, FlagUse use, char *const *words, Error **error)
{
    if (words == NULL || *words == NULL) {
        return flags_sort(flags, NULL, use, words, error);
    }
    g_autoptr(Help) help = help_load(tool, error);
    return help != NULL && flags_sort(flags, help, use, words, error) &&
           trial_run(tool, help, flags->launch, flags->capture, error);
}

bool flags_supported(const Tool *tool, const char *name)
{
    g_autoptr(Help) help = help_load(tool, NULL);
    const Option *option = help ? help_find(help, name) : NULL;
    return option != NULL && !option->withdrawn;
}

GStrv flags_merge(char *const *defaults, char *const *chosen)
{
    GPtrArray *merged = g_ptr_array_new();
    for (; defaults != NULL && *defaults != NULL; defaults++) {
        g_autofree char *name = g_strndup(*defaults, strcspn(*defaults, "="));
        if (flags_value(chosen, name) == NULL) {
            g_ptr_array_add(merged, g_strdup(*defaults));
        }
    }
    for (; chosen != NULL && *chosen != NULL; chosen++) {
        g_ptr_array_add(merged, g_strdup(*chosen));
    }
    return finish_list(merged);
}

const char *flags_value(char *const *list, const char *name)
{
    for (; list != NULL && *list != NULL; list++) {
        if (g_str_has_prefix(*list, name)) {
            const char *rest = *list + strlen(name);
            if (*rest == '\0' || *rest == '=') {
                return *rest ? rest + 1 : rest;
            }
        }
    }
    return NULL;
}

void flags_finish(Flags *flags)
{
    g_clear_pointer(&flags->launch, g_strfreev);
    g_clear_pointer(&flags->capture, g_strfreev);
    g_clear_pointer(&flags->name, g_free);
}
