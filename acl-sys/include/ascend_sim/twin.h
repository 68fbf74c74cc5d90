/* Twins: host functions that the simulator runs in place of kernels. */
#ifndef ASCEND_SDK_ASCEND_SIM_TWIN_H
#define ASCEND_SDK_ASCEND_SIM_TWIN_H

#include "../acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** One run of a twin. It is valid until the twin returns, and on its thread only. */
typedef struct ascendSimLaunch ascendSimLaunch;

/**
 * Does the work of all `numBlocks` blocks, in stream order, on any thread. `args` is the argument
 * block without the synchronisation address, aligned for any struct. A result other than
 * `ACL_SUCCESS` is a kernel fault.
 */
typedef aclError (*ascendSimTwin)(ascendSimLaunch *launch, const void *args, size_t argsSize,
    uint32_t numBlocks, void *userData);

/** Makes `twin` run for each later launch of a kernel called `name`. `userData` must stay valid. */
aclError ascendSimRegisterTwin(const char *name, ascendSimTwin twin, void *userData); // releases: sim

/** Queues a registered twin as a vector kernel, with no binary. The arguments are copied. */
aclError ascendSimLaunchTwin(const char *name, uint32_t numBlocks, aclrtStream stream,
    const void *args, size_t argsSize); // releases: sim

/**
 * A host pointer to device bytes that the twin reads, valid until it returns. NULL if they are out
 * of bounds or freed: the launch has then faulted, and the twin should return.
 */
const void *ascendSimTwinRead(ascendSimLaunch *launch, const void *devPtr, size_t size); // releases: sim

/** As `ascendSimTwinRead`, for bytes that the twin overwrites, every one of them. */
void *ascendSimTwinWrite(ascendSimLaunch *launch, void *devPtr, size_t size); // releases: sim

/** As `ascendSimTwinRead`, for bytes that the twin reads and changes. */
void *ascendSimTwinUpdate(ascendSimLaunch *launch, void *devPtr, size_t size); // releases: sim

#ifdef __cplusplus
}
#endif

#endif
