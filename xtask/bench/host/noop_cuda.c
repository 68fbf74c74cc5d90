/* The counterpart of tests/noop/cann.c, for cudarc. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define FAST __attribute__((tls_model("initial-exec")))
static _Thread_local FAST uint64_t calls;
static _Thread_local FAST void *current;
static char object;

uint64_t noop_calls(void) { return calls; }

#define NOTHING(name) int name(void) { return calls++, 0; }
#define CREATES(name) int name(void **handle) { return calls++, *handle = &object, 0; }

int cuDeviceGet(int *device) { return calls++, *device = 0, 0; }
int cuDeviceGetAttribute(int *value) { return calls++, *value = 1, 0; }
int cuCtxSetCurrent(void *context) { return calls++, current = context, 0; }
int cuCtxGetCurrent(void **context) { return calls++, *context = current, 0; }
int cuMemHostAlloc(void **memory, size_t size) { return calls++, posix_memalign(memory, 64, size); }
int cuMemFreeHost(void *memory) { return calls++, free(memory), 0; }

CREATES(cuDevicePrimaryCtxRetain) CREATES(cuStreamCreate) CREATES(cuEventCreate) CREATES(cuMemAllocAsync)
CREATES(cuModuleLoadData) CREATES(cuModuleGetFunction)
NOTHING(cuInit) NOTHING(cuDevicePrimaryCtxRelease_v2) NOTHING(cuCtxSynchronize) NOTHING(cuModuleUnload)
NOTHING(cuStreamDestroy_v2) NOTHING(cuStreamSynchronize) NOTHING(cuStreamWaitEvent)
NOTHING(cuEventDestroy_v2) NOTHING(cuEventRecord) NOTHING(cuEventSynchronize) NOTHING(cuMemFreeAsync)
NOTHING(cuMemsetD8Async) NOTHING(cuMemcpyDtoDAsync_v2) NOTHING(cuMemcpyHtoDAsync_v2) NOTHING(cuLaunchKernel)
