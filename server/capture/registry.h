/* The kernels that we know of. Its functions need the lock held. */
#pragma once

#include "capture/kernels_config.h"
#include "capture/session.h"

typedef struct {
    char *id;
    json_t *spec;    /* The mount's description; with `obstacle` if we cannot wrap it. */
    ToolKind wanted; /* From its next start on. */
    GStrv wanted_args;
    bool follows_settings; /* Those are the settings' flags, and change with them. */
    Session *session;
    Session *pending;         /* Given to the provisioner, but not yet answering. */
    Session *attaching;       /* Borrowed: the same, while its start is awaited. */
    int starts;               /* How often the tool has been tried for this start. */
    json_t *error;            /* Why it is not under the tool that was wanted. */
    json_t *last_words;       /* Why its last session ended, if the tool had a part in that. */
    bool changing;            /* An enable or disable is under way. */
    int64_t restarting_until; /* While Jupyter restarts it: the deadline of those who wait. */
} Kernel;

struct Kernels {
    KernelsConfig config;
    SessionContext context;
    GMutex lock; /* Taken before any session's. */
    GCond changed;
    GHashTable *by_id;
    GPtrArray *order;
    bool stopping;
};

/* Adds the kernel that `spec` describes, or renews its description. */
Kernel *registry_add(Kernels *kernels, json_t *spec);
void registry_remove(Kernels *kernels, Kernel *kernel);
Kernel *registry_find(Kernels *kernels, const char *id);

/* Sets what the kernel's next start is under, where a later daemon finds it too. */
void registry_want(Kernels *kernels, Kernel *kernel, ToolKind tool, char *const *args,
                   bool follows_settings);

/* Takes the kernel's sessions from it, and ends them in the background. */
void registry_retire(Kernel *kernel, bool keep_kernel);

/* Ends a session, which it takes, in the background. */
void registry_end_later(Session *session, bool keep_kernel);

/* A kernel as the API shows it. */
json_t *registry_describe(const Kernel *kernel);

/* Tells clients and waiting threads. */
void registry_announce(Kernels *kernels, const Kernel *kernel);
