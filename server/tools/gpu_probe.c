#include "tools/gpu_probe.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#define KERNEL_NAME "cellsight_probe"
#define DECIMAL 10

/* The driver compiles PTX for whichever GPU it has. */
static const char ptx[] = ".version 7.0\n.target sm_60\n.address_size 64\n"
                          ".visible .entry " KERNEL_NAME "()\n{\n    ret;\n}\n";

typedef struct {
    int (*init)(unsigned flags);
    int (*get_device)(int *device, int ordinal);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*load_module)(void **module, const void *image);
    int (*get_function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **parameters, void **extra);
    int (*synchronize)(void);
} Driver;

static bool driver_load(Driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == NULL) {
        return false;
    }
    *driver = (Driver){
        .init = dlsym(library, "cuInit"),
        .get_device = dlsym(library, "cuDeviceGet"),
        .retain_context = dlsym(library, "cuDevicePrimaryCtxRetain"),
        .set_context = dlsym(library, "cuCtxSetCurrent"),
        .load_module = dlsym(library, "cuModuleLoadData"),
        .get_function = dlsym(library, "cuModuleGetFunction"),
        .launch = dlsym(library, "cuLaunchKernel"),
        .synchronize = dlsym(library, "cuCtxSynchronize"),
    };
    return driver->init && driver->get_device && driver->retain_context && driver->set_context &&
           driver->load_module && driver->get_function && driver->launch && driver->synchronize;
}

/* Returns the first CUDA error, or 0. */
static int driver_launch(const Driver *driver, int ordinal)
{
    int device = 0;
    void *context = NULL;
    void *module = NULL;
    void *function = NULL;
    int code = driver->init(0);
    code = code ? code : driver->get_device(&device, ordinal);
    code = code ? code : driver->retain_context(&context, device);
    code = code ? code : driver->set_context(context);
    code = code ? code : driver->load_module(&module, ptx);
    code = code ? code : driver->get_function(&function, module, KERNEL_NAME);
    code = code ? code : driver->launch(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    return code ? code : driver->synchronize();
}

int gpu_probe_main(int argc, char **argv)
{
    Driver driver;
    if (!driver_load(&driver)) {
        puts("Nothing was launched: there is no CUDA driver.");
        return EXIT_SUCCESS;
    }
    int code = driver_launch(&driver, argc > 1 ? (int)g_ascii_strtoll(argv[1], NULL, DECIMAL) : 0);
    if (code == 0) {
        puts("Launched " KERNEL_NAME ".");
    } else {
        printf("Nothing was launched: CUDA error %d.\n", code);
    }
    return EXIT_SUCCESS;
}
