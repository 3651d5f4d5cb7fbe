#include "tools/doctor.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/process.h"
#include "tools/failure.h"
#include "tools/machine.h"

typedef struct {
    const ToolPaths *paths;
    const char *output_folder;
    const Error *output_refusal;
    Tool *nsys;
    Tool *ncu;
    bool has_driver;
} Patient;

/* A check gives what it found, or NULL with the cause and the fix in `error`. */
typedef char *(*Check)(Patient *patient, Error **error);

static char *describe_tool(const Tool *tool, Error **error)
{
    return tool != NULL && tool_check_version(tool, error)
               ? g_strdup_printf("Version %s at %s.", tool->version, tool->path)
               : NULL;
}

static char *check_nsys(Patient *patient, Error **error)
{
    patient->nsys = tool_find(TOOL_NSYS, patient->paths, error);
    return describe_tool(patient->nsys, error);
}

static char *check_ncu(Patient *patient, Error **error)
{
    patient->ncu = tool_find(TOOL_NCU, patient->paths, error);
    return describe_tool(patient->ncu, error);
}

static char *check_importer(Patient *patient, Error **error)
{
    if (patient->nsys == NULL) {
        error_set(error, ERROR_UNPROCESSABLE, "importer_missing", "Install Nsight Systems first.",
                  "Not checked, since it comes with Nsight Systems.");
        return NULL;
    }
    g_autofree char *importer = tool_find_importer(patient->nsys, error);
    return importer != NULL && machine_check_importer(importer, error)
               ? g_strdup_printf("At %s, and it starts.", importer)
               : NULL;
}

static char *check_driver(Patient *patient, Error **error)
{
    g_autofree char *version = machine_driver_version();
    /* WSL has this device in place of the kernel module. */
    patient->has_driver = version != NULL || g_file_test("/dev/dxg", G_FILE_TEST_EXISTS);
    if (patient->ncu != NULL) {
        if (!machine_check_driver(patient->ncu, error)) {
            return NULL;
        }
        patient->has_driver = true;
    } else if (!patient->has_driver) {
        error_set(error, ERROR_UNPROCESSABLE, "driver_missing", FIX_DRIVER,
                  "No NVIDIA driver is loaded.");
        return NULL;
    }
    return version ? g_strdup_printf("Version %s.", version) : g_strdup("Present.");
}

static char *check_counters(Patient *patient, Error **error)
{
    if (!patient->has_driver) {
        error_set(error, ERROR_UNPROCESSABLE, "driver_missing", "Install the driver first.",
                  "Not checked, since there is no driver.");
        return NULL;
    }
    return machine_check_counters(error) ? g_strdup("The driver does not withhold them.") : NULL;
}

static char *check_sampling(Patient *patient G_GNUC_UNUSED, Error **error)
{
    return machine_check_sampling(error) ? g_strdup("perf_event_open is allowed.") : NULL;
}

/* A missing folder is judged by the nearest one above it, in which it would be made. */
static char *describe_folder(const char *folder, int64_t needed_bytes, const char *fix,
                             Error **error)
{
    g_autofree char *existing = g_canonicalize_filename(folder, NULL);
    while (access(existing, F_OK) != 0 && errno == ENOENT) {
        g_autofree char *missing = existing;
        existing = g_path_get_dirname(missing);
    }
    g_autofree char *inside = g_strconcat(existing, "/.", NULL);
    if (access(inside, W_OK | X_OK) != 0) {
        error_set(error, ERROR_FORBIDDEN, "permission_denied", fix, "Cannot write in %s: %s.",
                  folder, g_strerror(errno));
        return NULL;
    }
    int64_t free_bytes = folder_free_bytes(existing);
    g_autofree char *room = g_format_size((guint64)MAX(free_bytes, 0));
    if (free_bytes >= 0 && free_bytes < needed_bytes) {
        g_autofree char *needed = g_format_size((guint64)needed_bytes);
        error_set(error, ERROR_NO_SPACE, "disk_full", fix, "%s has %s free; a capture needs %s.",
                  folder, room, needed);
        return NULL;
    }
    return g_strdup_printf("%s is writable, with %s free.", folder, room);
}

static char *check_temp_folder(Patient *patient G_GNUC_UNUSED, Error **error)
{
    return describe_folder(
        g_get_tmp_dir(), LIMIT_TMP_FREE_BYTES,
        "Start Jupyter, or the command, with TMPDIR set to a writable folder with more room.",
        error);
}

static char *check_output_folder(Patient *patient, Error **error)
{
    if (patient->output_folder == NULL) {
        error_propagate(error, patient->output_refusal);
        return NULL;
    }
    return describe_folder(patient->output_folder, LIMIT_OUTPUT_FREE_BYTES,
                           "Set outputDirectory to a writable folder with more room.", error);
}

/* pip puts this program beside the Python that runs Jupyter and its default kernel. */
static char *check_nvtx(Patient *patient G_GNUC_UNUSED, Error **error)
{
    g_autofree char *self = process_own_executable();
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    g_autofree char *sibling = g_build_filename(folder, "python3", NULL);
    const char *python = g_file_test(sibling, G_FILE_TEST_IS_EXECUTABLE) ? sibling : "python3";
    return machine_check_nvtx(python, NULL, error)
               ? g_strdup_printf("%s can import it. Other kernels are checked on enabling.", python)
               : NULL;
}

static const struct {
    const char *id;
    const char *title;
    Check run;
    const char *otherwise;
} checks[] = {
    {"nsys", "Nsight Systems", check_nsys, "fail"},
    {"importer", "Report importer", check_importer, "warn"},
    {"ncu", "Nsight Compute", check_ncu, "warn"},
    {"driver", "NVIDIA driver", check_driver, "warn"},
    {"counters", "GPU performance counters", check_counters, "warn"},
    {"perf_event", "CPU sampling", check_sampling, "warn"},
    {"temp_folder", "Temporary folder", check_temp_folder, "fail"},
    {"output_folder", "Output folder", check_output_folder, "fail"},
    {"nvtx", "Python package nvtx", check_nvtx, "warn"},
};

json_t *doctor_examine(const ToolPaths *paths, const char *output_folder,
                       const Error *output_refusal)
{
    Patient patient = {
        .paths = paths, .output_folder = output_folder, .output_refusal = output_refusal};
    json_t *results = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(Error) error = NULL;
        g_autofree char *found = checks[i].run(&patient, &error);
        json_array_append_new(results, json_pack("{s:s, s:s, s:s, s:o, s:o}", "id", checks[i].id,
                                                 "title", checks[i].title, "status",
                                                 found ? "ok" : checks[i].otherwise, "detail",
                                                 json_text(found ? found : error->message), "fix",
                                                 json_text(found ? NULL : error->hint)));
    }
    tool_destroy(patient.nsys);
    tool_destroy(patient.ncu);
    return json_pack("{s:o}", "checks", results);
}
