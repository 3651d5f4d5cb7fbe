#include "tools/tool.h"

#include <string.h>

#include "tools/ask.h"
#include "tools/places.h"

static const struct {
    const char *oldest_version;
    const char *version_pattern;
} kinds[] = {
    [TOOL_NONE] = {0},
    [TOOL_NSYS] = {"2024.1.1", "Nsight Systems version (\\d+\\.\\d+(\\.\\d+)?)"},
    [TOOL_NCU] = {"2024.3", "(?s)Nsight Compute.*Version (\\d+\\.\\d+(\\.\\d+)?)"},
};

static Tool *tool_create(ToolKind kind, const char *path, Error **error)
{
    g_autofree char *answer = ask_tool((const char *const[]){path, "--version", NULL}, error);
    if (answer == NULL) {
        return NULL;
    }
    g_autoptr(GRegex) pattern = g_regex_new(kinds[kind].version_pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, answer, 0, &match)) {
        error_set(error, ERROR_UNPROCESSABLE, "tool_not_found", "Check the path.",
                  "%s does not say that it is %s.", path, tool_title(kind));
        return NULL;
    }
    Tool *tool = g_new(Tool, 1);
    *tool = (Tool){.kind = kind, .path = g_strdup(path), .version = g_match_info_fetch(match, 1)};
    return tool;
}

/* The first that can capture; else the first that runs, which can still read reports. */
static Tool *choose(ToolKind kind, const GPtrArray *programs, Error **error)
{
    g_autoptr(Tool) too_old = NULL;
    for (unsigned i = 0; i < programs->len; i++) {
        g_autoptr(Tool) tool = tool_create(kind, programs->pdata[i], error);
        if (tool != NULL && tool_check_version(tool, NULL)) {
            return g_steal_pointer(&tool);
        }
        if (too_old == NULL) {
            too_old = g_steal_pointer(&tool);
        }
    }
    return g_steal_pointer(&too_old);
}

static const char *configured_path(ToolKind kind, const ToolPaths *paths)
{
    if (paths == NULL) {
        return NULL;
    }
    const char *path = kind == TOOL_NSYS ? paths->nsys : paths->ncu;
    return path != NULL && path[strspn(path, " \t\r\n")] != '\0' ? path : NULL;
}

static void explain_missing(ToolKind kind, const char *configured, const Error *cause,
                            Error **error)
{
    const char *name = tool_name(kind);
    g_autofree char *hint =
        configured ? g_strdup_printf("Correct the setting %s.installationPath, or empty it to "
                                     "search PATH and the usual folders.",
                                     name)
                   : g_strdup_printf("Install it (`conda install -c conda-forge nsight-compute` "
                                     "brings both tools), or set %s.installationPath.",
                                     name);
    error_set(error, ERROR_UNPROCESSABLE, "tool_not_found", hint,
              "%s (%s) was not found in %s.%s%s", tool_title(kind), name,
              configured ? configured : "PATH or the usual folders", cause ? " " : "",
              cause ? cause->message : "");
}

Tool *tool_find(ToolKind kind, const ToolPaths *paths, Error **error)
{
    const char *configured = configured_path(kind, paths);
    g_autoptr(GPtrArray) programs = configured
                                        ? places_installed(kind, configured)
                                        : places_usual(kind, configured_path(TOOL_NCU, paths));
    g_autoptr(Error) cause = NULL;
    Tool *tool = choose(kind, programs, &cause);
    if (tool == NULL) {
        explain_missing(kind, configured, cause, error);
    }
    return tool;
}

bool tool_check_version(const Tool *tool, Error **error)
{
    const char *oldest = kinds[tool->kind].oldest_version;
    if (strverscmp(tool->version, oldest) >= 0) {
        return true;
    }
    g_autofree char *hint = g_strdup_printf(
        "Install a newer one, and name it in the setting %s.installationPath if it is not on PATH.",
        tool_name(tool->kind));
    return error_set(error, ERROR_UNPROCESSABLE, "tool_too_old", hint,
                     "%s at %s is version %s; capturing needs %s or later.", tool_title(tool->kind),
                     tool->path, tool->version, oldest);
}

char *tool_find_importer(const Tool *nsys, Error **error)
{
    g_autoptr(GPtrArray) importers = places_importer(nsys->path);
    if (importers->len == 0) {
        error_set(error, ERROR_UNPROCESSABLE, "importer_missing",
                  "Install the whole of Nsight Systems, with its host-linux-* folder, and name it "
                  "in the setting nsys.installationPath.",
                  "QdstrmImporter, which turns recorded data into a report, was not found near %s.",
                  nsys->path);
        return NULL;
    }
    return g_strdup(importers->pdata[0]);
}

char *tool_escape_path(const char *path)
{
    GString *escaped = g_string_new(path);
    g_string_replace(escaped, "%", "%%", 0);
    return g_string_free(escaped, false);
}

void tool_destroy(Tool *tool)
{
    if (tool != NULL) {
        g_free(tool->path);
        g_free(tool->version);
        g_free(tool);
    }
}
