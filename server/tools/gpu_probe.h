/* A throwaway program that launches one empty GPU kernel, for a profiler to be tried on. It needs
 * nothing but the driver. */
#pragma once

/* The subcommand: `cellsight gpu-probe [DEVICE]`. */
#define GPU_PROBE_COMMAND "gpu-probe"

/* Prints whether it could launch. Succeeds either way, so that a failure is the profiler's. */
int gpu_probe_main(int argc, char **argv);
