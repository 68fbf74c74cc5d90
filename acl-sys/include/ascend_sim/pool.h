/* Lets a memory pool tell the simulator which parts of an allocation are handed out. */
#ifndef ASCEND_SDK_ASCEND_SIM_POOL_H
#define ASCEND_SDK_ASCEND_SIM_POOL_H

#include "../acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Marks a range of a pooled allocation as handed out to a user. */
aclError ascendSimBlockAcquire(void *ptr, size_t size); // releases: sim
/** Marks a range given to `ascendSimBlockAcquire` as back in the pool. */
aclError ascendSimBlockRelease(void *ptr, size_t size); // releases: sim

#ifdef __cplusplus
}
#endif

#endif
