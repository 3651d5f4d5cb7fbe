/* One run of a kernel process under a tool. It is counted by references, and kept in a folder of
 * its own so that a later daemon can pick it up. */
#pragma once

#include "base/workers.h"
#include "capture/state.h"
#include "capture/wire/wire.h"
#include "library/library.h"
#include "tools/flags.h"

/* What all sessions share. It outlives them. */
typedef struct {
    Library *library;
    Workers *workers;
    const char *scratch; /* A private folder, where each session makes its own. */
    /* Called, with no lock held, when what the API shows of a kernel may have changed. */
    void (*on_change)(void *data, const char *kernel_id);
    /* Called likewise when a session has ended in a way that its user must hear of. */
    void (*on_last_words)(void *data, const char *kernel_id, const Error *words);
    void *data;
} SessionContext;

typedef struct {
    const SessionContext *context;
    char *id; /* Plain letters and digits, fit for a session's name. */
    char *kernel_id;
    char *folder;
    char *log_file; /* The output of the tool. */
    char *journal;
    /* Exists while a capture collects. The kernel then waits for the GPU after each cell, and adds
     * a line here if it could not. */
    char *capture_file;
    char *probe_file;      /* The kernel adds a line for each time that it took of a fixed loop. */
    char *connection_file; /* NULL for a process that is no Jupyter kernel. It has no wire. */
    char *report_folder;   /* Optional, like the next: Reservation's `folder` and `key`. */
    char *work;
    Tool *tool;
    GStrv flags; /* Flags.launch. */
    bool python;
    bool has_hooks; /* The kernel writes its journal itself. */

    /* Set once, by session_attach. */
    Proc launcher; /* The tool's process, which Jupyter started. */
    Proc kernel;
    Wire *wire;

    GMutex turn; /* Held by a `profile` from its wait until its stop. */
    GMutex lock; /* Of all below. */
    GCond changed;
    GStrv args;          /* As the user gave them. */
    GStrv capture_flags; /* Flags.capture, for each capture. */
    Capture *capture;
    char *cut_short_id; /* Of a capture that we stopped, until its owner comes to stop it. */
    bool barred;
    bool ended;
} Session;

/* `kernel` is the mount's description: {id, language, argv, env, cwd, connection_file, hooks,
 * report_folder, work}. The last four are optional. */
Session *session_create(const SessionContext *context, const json_t *kernel, const Tool *tool,
                        char *const *args, const Flags *flags, Error **error);

/* The session that an earlier daemon left in `folder`, or NULL. Its capture, if it had one, is in
 * `*capture`, for capture_resume. */
Session *session_restore(const SessionContext *context, const char *folder, json_t **capture);

Session *session_ref(Session *session);
void session_unref(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_unref)

/* Makes its `wire`, if it has one, once its kernel is known. From then on, cells go into its
 * journal. */
bool session_connect(Session *session, Error **error);

/* Fails if it has no wire. */
bool session_check_wire(const Session *session, Error **error);

/* Replaces the flags that need no restart. */
void session_set_args(Session *session, char *const *args, const Flags *flags);

/* Writes its state to its folder. With its lock held. */
void session_save(const Session *session);

/* The end of its log. */
char *session_read_log(const Session *session);

/* Moves its capture to a phase. With its lock held. */
void session_set_phase(Session *session, CapturePhase phase);

/* For backends: collection has ended, and the kernel may go on. */
void capture_release(Session *session, Capture *capture);
