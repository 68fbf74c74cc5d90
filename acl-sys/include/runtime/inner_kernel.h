/* The layer beneath ACL: kernel introspection. */
#ifndef ASCEND_SDK_RUNTIME_INNER_KERNEL_H
#define ASCEND_SDK_RUNTIME_INNER_KERNEL_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum rtStackType_t {
    RT_STACK_TYPE_SCALAR = 0,
    RT_STACK_TYPE_SIMT = 1,
} rtStackType_t;

rtError_t rtGetStackBuffer(rtBinHandle binHandle, uint32_t deviceId, uint32_t stackType,
    uint32_t coreType, uint32_t coreId, const void **stack, uint32_t *stackSize);
rtError_t rtFuncGetSize(rtFuncHandle funcHandle, size_t *aicSize, size_t *aivSize); // releases: legacy, 9.1+
rtError_t rtFunctionGetBinary(rtFuncHandle funcHandle, rtBinHandle *binHandle); // releases: legacy, 9.1+
rtError_t rtFunctionGetParamCount(const void *func, size_t *paramCount); // releases: legacy, 9.1+
rtError_t rtFunctionGetParamInfo(const void *func, size_t paramIndex, size_t *paramOffset,
    size_t *paramSize); // releases: legacy, 9.1+
rtError_t rtFunctionGetAvailDynUbufPerBlock(void *func, uint32_t flags, size_t *dynamicUbufSize); // releases: legacy, 9.1+
rtError_t rtSymbolLookup(const void *hostVar, void **devPtr, size_t *size); // releases: legacy, 9.1+
rtError_t rtBinaryGetGlobal(rtBinHandle binHandle, const char *name, void **dptr, size_t *size); // releases: legacy, 9.1+
rtError_t rtRegisterFuncSymbol(void *binHandle, const void *symbol, const char *kernelName,
    void *reserve); // releases: legacy, 9.1+
rtError_t rtGetFuncBySymbol(const void *symbol, rtFuncHandle *funcHandle); // releases: legacy, 9.1+

#ifdef __cplusplus
}
#endif

#endif
