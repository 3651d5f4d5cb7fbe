/* The one error object: what happened, a stable code, and what to do. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Whose fault it is. Each value is the HTTP status that says the same. */
typedef enum {
    ERROR_INVALID = 400,
    ERROR_FORBIDDEN = 403,
    ERROR_NOT_FOUND = 404,
    ERROR_NOT_ALLOWED = 405,
    ERROR_CONFLICT = 409,
    ERROR_TOO_LARGE = 413,
    ERROR_UNPROCESSABLE = 422, /* A sound request that a file, kernel or tool cannot satisfy. */
    ERROR_INTERNAL = 500,
    ERROR_UPSTREAM = 502,
    ERROR_UNAVAILABLE = 503,
    ERROR_TIMEOUT = 504,
    ERROR_NO_SPACE = 507,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char *reason;  /* Stable and snake_case: programs match on it. */
    char *message; /* Whole sentences, fit to show a user. */
    char *hint;    /* What to do about it. */
} Error;

/* Stores a new error in `*error`, unless `error` is NULL or already holds one.
 * Always false, so that a failing function can return it. */
bool error_set(Error **error, ErrorKind kind, const char *reason, const char *hint,
               const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Like error_set, for a system call that failed with `code`. The message becomes
 * "<format>: <strerror>.", and the kind, reason and hint follow from the code. */
bool error_set_errno(Error **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Like error_set, with a copy of `source`. */
bool error_propagate(Error **error, const Error *source);

/* Puts context in front of the message of `*error`, if there is one. Always false. */
bool error_prefix(Error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `{message, reason, hint}`, as the API sends it. */
json_t *error_to_json(const Error *error);

/* The reverse of error_to_json. Always false. */
bool error_set_from_json(Error **error, ErrorKind kind, const json_t *object);

void error_destroy(Error *error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Error, error_destroy)
