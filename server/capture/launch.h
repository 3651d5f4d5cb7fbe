/* One run of a kernel process under a tool. It is counted by references, and kept in a folder of
 * its own so that a later daemon can pick it up. */
#pragma once

#include "base/workers.h"
#include "capture/wire/wire.h"
#include "library/library.h"
#include "tools/flags.h"

typedef struct Capture Capture;

/* What all launches share. It outlives them. */
typedef struct {
    Library *library;
    Workers *workers;
    const char *scratch; /* A private folder, where each launch makes its own. */
    /* Called, with no lock held, when what the API shows of a kernel may have changed. */
    void (*on_change)(void *data, const char *kernel_id);
    void *data;
} LaunchContext;

typedef struct {
    const LaunchContext *context;
    char *id; /* Plain letters and digits, fit for a session's name. */
    char *kernel_id;
    char *folder;
    char *log_file; /* The output of the tool and the kernel. */
    char *journal;
    char *connection_file;
    Tool *tool;
    GStrv flags; /* Flags.launch. */
    bool python;

    /* Set once, by launch_attach. */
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
} Launch;

/* `kernel` is the mount's description: {id, name, language, argv, env, cwd, connection_file}. */
Launch *launch_create(const LaunchContext *context, const json_t *kernel, const Tool *tool,
                      char *const *args, const Flags *flags, Error **error);

/* The launch that an earlier daemon left in `folder`, or NULL. Its capture, if it had one, is in
 * `*capture`, for capture_resume. */
Launch *launch_restore(const LaunchContext *context, const char *folder, json_t **capture);

Launch *launch_ref(Launch *launch);
void launch_unref(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_unref)

/* `{launch, argv, env, log}`: what the provisioner starts in place of the kernel's own command. */
json_t *launch_describe(const Launch *launch, const json_t *kernel);

/* Waits until the kernel that `launcher` starts answers. Fails with the tool's words. */
bool launch_attach(Launch *launch, pid_t launcher, Error **error);

/* Replaces the flags that need no restart. */
void launch_set_args(Launch *launch, char *const *args, const Flags *flags);

/* Writes its state to its folder. With its lock held. */
void launch_save(const Launch *launch);

/* The end of its log. */
char *launch_read_log(const Launch *launch);

/* Finishes its capture, then removes the tool's processes and its folder. It ends the kernel too,
 * unless the tool has gone and left it running. Blocks. */
void launch_end(Launch *launch, bool keep_kernel);
