/* The layer beneath ACL: what kernel launchers call. */
#ifndef ASCEND_SDK_RUNTIME_KERNEL_H
#define ASCEND_SDK_RUNTIME_KERNEL_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

rtError_t rtGetC2cCtrlAddr(uint64_t *addr, uint32_t *len);
void rtRegisterVariable(void *binHandle, const void *hostVar, const char *deviceVarName,
    size_t size, uint32_t flags, void *reserve); // releases: 9.1+

#ifdef __cplusplus
}
#endif

#endif
