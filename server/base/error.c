#include "base/error.h"

#include <errno.h>

#include "base/json.h"

bool error_set(Error **error, ErrorKind kind, const char *reason, const char *hint,
               const char *format, ...)
{
    if (error == NULL || *error != NULL) {
        return false;
    }
    va_list arguments;
    va_start(arguments, format);
    *error = g_new(Error, 1);
    **error = (Error){
        .kind = kind,
        .reason = g_strdup(reason),
        .message = g_strdup_vprintf(format, arguments),
        .hint = g_strdup(hint),
    };
    va_end(arguments);
    return false;
}

bool error_set_errno(Error **error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    ErrorKind kind = ERROR_INTERNAL;
    const char *reason = "system_error";
    const char *hint = "Try again; Jupyter's log may say more.";
    switch (code) {
    case ENOENT:
    case ENOTDIR:
        kind = ERROR_NOT_FOUND;
        reason = "file_not_found";
        hint = "Check the path.";
        break;
    case EACCES:
    case EPERM:
    case EROFS:
        kind = ERROR_FORBIDDEN;
        reason = "permission_denied";
        hint = "Change its permissions, or choose another place.";
        break;
    case ENOSPC:
    case EDQUOT:
        kind = ERROR_NO_SPACE;
        reason = "disk_full";
        hint = "Free some space, or choose another disk.";
        break;
    case ENAMETOOLONG:
    case ELOOP:
    case EISDIR:
    case EEXIST:
        kind = ERROR_INVALID;
        reason = "invalid_path";
        hint = "Check the path.";
        break;
    default:
        break;
    }
    return error_set(error, kind, reason, hint, "%s: %s.", action, g_strerror(code));
}

bool error_propagate(Error **error, const Error *source)
{
    return error_set(error, source->kind, source->reason, source->hint, "%s", source->message);
}

bool error_prefix(Error **error, const char *format, ...)
{
    if (error == NULL || *error == NULL) {
        return false;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prefix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strconcat(prefix, message, NULL);
    return false;
}

json_t *error_to_json(const Error *error)
{
    return json_pack("{s:o, s:o, s:o}", "message", json_text(error->message), "reason",
                     json_text(error->reason), "hint", json_text(error->hint));
}

bool error_set_from_json(Error **error, ErrorKind kind, const json_t *object)
{
    const char *reason = json_get_text(object, "reason");
    const char *hint = json_get_text(object, "hint");
    const char *message = json_get_text(object, "message");
    return error_set(error, kind, reason ? reason : "unknown_error",
                     hint ? hint : "Jupyter's log may say more.", "%s",
                     message ? message : "The cause is not known.");
}

void error_destroy(Error *error)
{
    if (error != NULL) {
        g_free(error->reason);
        g_free(error->message);
        g_free(error->hint);
        g_free(error);
    }
}
