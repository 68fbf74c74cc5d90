/* A CANN that does nothing but count each thread's calls, for measuring the host's own costs.
 * Callers pass more arguments than most of these take, which the C calling conventions allow. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define FAST __attribute__((tls_model("initial-exec")))
static _Thread_local FAST uint64_t calls;
static _Thread_local FAST void *current;
static _Atomic uintptr_t next_address = (uintptr_t)1 << 40;

uint64_t noop_calls(void) { return calls; }

static void *fresh(size_t size) { return (void *)((next_address += (size | 4095) + 1) - (size | 4095) - 1); }

#define NOTHING(name) int name(void) { return calls++, 0; }
#define CREATES(name) int name(void **handle) { return calls++, *handle = fresh(1), 0; }
#define DESCRIBES(name) void *name(void) { return calls++, &next_address; }

int aclrtCreateContext(void **context) { return calls++, current = *context = fresh(1), 0; }
int aclrtSetCurrentContext(void *context) { return calls++, current = context, 0; }
int aclrtGetCurrentContext(void **context) { return calls++, (*context = current) ? 0 : 107002; }
int aclrtGetDeviceCount(uint32_t *count) { return calls++, *count = 1, 0; }
int aclrtMalloc(void **memory, size_t size) { return calls++, *memory = fresh(size), 0; }
int aclrtMallocHost(void **memory, size_t size) { return calls++, posix_memalign(memory, 64, size); }
int aclrtFreeHost(void *memory) { return calls++, free(memory), 0; }
int aclrtQueryEventStatus(void *event, int *status) { return (void)event, calls++, *status = 1, 0; }
int rtGetSocVersion(char *name) { return calls++, strcpy(name, "Ascend910B3"), 0; }
const char *aclrtGetSocName(void) { return calls++, "Ascend910B3"; }

int aclrtBinaryLoadFromData(void *data, size_t size, void *options, void **binary) {
    return (void)data, (void)size, (void)options, calls++, *binary = fresh(1), 0;
}
int aclrtBinaryGetFunction(void *binary, const char *name, void **function) {
    return (void)binary, (void)name, calls++, *function = fresh(1), 0;
}
int aclnnAddGetWorkspaceSize(void *a, void *b, void *alpha, void *out, uint64_t *size, void **executor) {
    return (void)a, (void)b, (void)alpha, (void)out, calls++, *size = 1024, *executor = &next_address, 0;
}

CREATES(aclrtCreateStream) CREATES(aclrtCreateEventExWithFlag) CREATES(aclrtGetHardwareSyncAddr)
DESCRIBES(aclCreateTensor) DESCRIBES(aclCreateScalar)
NOTHING(aclInit) NOTHING(aclrtDestroyContext) NOTHING(aclrtDestroyStream) NOTHING(aclrtDestroyEvent)
NOTHING(aclrtFree) NOTHING(aclrtMemcpy) NOTHING(aclrtMemcpyAsync) NOTHING(aclrtMemset) NOTHING(aclrtMemsetAsync)
NOTHING(aclrtRecordEvent) NOTHING(aclrtStreamWaitEvent)
NOTHING(aclrtSynchronizeStream) NOTHING(aclrtSynchronizeStreamWithTimeout)
NOTHING(aclrtSynchronizeEvent) NOTHING(aclrtSynchronizeEventWithTimeout)
NOTHING(aclrtLaunchKernelWithHostArgs) NOTHING(aclrtBinaryUnLoad)
NOTHING(aclrtGetFunctionSize) NOTHING(rtRegTaskFailCallbackByModule)
NOTHING(aclnnAdd) NOTHING(aclDestroyTensor) NOTHING(aclDestroyScalar) NOTHING(aclDestroyAclOpExecutor)
