/* What this machine lets the tools do. A check that fails says why, and how to mend it. */
#pragma once

#include "tools/tool.h"

/* The NVIDIA driver's version as the kernel module tells it, or NULL. */
char *machine_driver_version(void);

/* Has ncu launch a program that does nothing, which shows a missing or incompatible driver. */
bool machine_check_driver(const Tool *ncu, Error **error);

/* Starts nsys's importer. Fails with "importer_missing", naming the libraries that it lacks. */
bool machine_check_importer(const char *importer, Error **error);

/* Fails with "counters_forbidden" if the driver would deny us the GPU's performance counters. */
bool machine_check_counters(Error **error);

/* The rule of that check, on the texts of the driver's `params` and of our /proc `status`. */
bool machine_counters_allowed(const char *params, const char *status);

/* Fails with "sampling_unavailable" if the CPU cannot be sampled. */
bool machine_check_sampling(Error **error);

/* Fails with "nvtx_missing" unless this Python can import `nvtx`. `env` is as in ProcessSpec. */
bool machine_check_nvtx(const char *python, const char *const *env, Error **error);

/* Whether ncu can make its lock files in this temporary folder, which users share. */
bool machine_ncu_lock_usable(const char *temp_folder);
