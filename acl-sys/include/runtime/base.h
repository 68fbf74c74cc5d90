/* The layer beneath ACL: its types, errors, profiler and labels. */
#ifndef ASCEND_SDK_RUNTIME_BASE_H
#define ASCEND_SDK_RUNTIME_BASE_H

#include "../acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef char char_t;
typedef aclError rtError_t;

typedef enum rtExceptionType {
    RT_EXCEPTION_NONE = 0,
    RT_EXCEPTION_TS_DOWN = 1,
    RT_EXCEPTION_TASK_TIMEOUT = 2,
    RT_EXCEPTION_TASK_FAILURE = 3,
    RT_EXCEPTION_DEV_RUNNING_DOWN = 4,
    RT_EXCEPTION_STREAM_ID_FREE_FAILED = 5,
} rtExceptionType;

typedef enum rtCondition_t {
    RT_EQUAL = 0,
    RT_NOT_EQUAL = 1,
    RT_GREATER = 2,
    RT_GREATER_OR_EQUAL = 3,
    RT_LESS = 4,
    RT_LESS_OR_EQUAL = 5,
} rtCondition_t;

typedef enum rtSwitchDataType_t {
    RT_SWITCH_INT32 = 0,
    RT_SWITCH_INT64 = 1,
} rtSwitchDataType_t;

typedef enum rtStreamFlagType_t {
    RT_HEAD_STREAM = 0,
    RT_INVALID_FLAG = 0x7FFFFFFF,
} rtStreamFlagType_t;

typedef enum rtLimitType_t {
    RT_LIMIT_TYPE_LOW_POWER_TIMEOUT = 0,
    RT_LIMIT_TYPE_SIMT_STACK_SIZE = 1,
    RT_LIMIT_TYPE_SIMT_DVG_WARP_STACK_SIZE = 2,
    RT_LIMIT_TYPE_STACK_SIZE = 3,
    RT_LIMIT_TYPE_SIMD_PRINTF_FIFO_SIZE_PER_CORE = 4,
    RT_LIMIT_TYPE_SIMT_PRINTF_FIFO_SIZE = 5,
    RT_LIMIT_TYPE_RESERVED = 6,
} rtLimitType_t;

typedef void (*rtErrorCallback)(rtExceptionType);
typedef void *rtStream_t;
typedef void *rtEvent_t;
typedef void *rtLabel_t;
typedef void *rtNotify_t;
typedef void *rtBinHandle;
typedef void *rtFuncHandle;

typedef enum rtFloatOverflowMode_t {
    RT_OVERFLOW_MODE_SATURATION = 0,
    RT_OVERFLOW_MODE_INFNAN = 1,
    RT_OVERFLOW_MODE_UNDEF = 2,
} rtFloatOverflowMode_t;

typedef enum rtLastErrLevel_t {
    RT_THREAD_LEVEL = 0,
    RT_CONTEXT_LEVEL = 1,
} rtLastErrLevel_t;

typedef aclrtExceptionInfo rtExceptionInfo_t;
typedef void (*rtTaskFailCallback)(rtExceptionInfo_t *exceptionInfo);

rtError_t rtSetProfDirEx(const char *profDir, const char *address, const char *jobCtx);
rtError_t rtProfilerInit(const char *profdir, const char *address, const char *job_ctx);
rtError_t rtProfilerStart(void); // releases: legacy
rtError_t rtProfilerStop(void); // releases: legacy
rtError_t rtProfilerTrace(uint64_t id, bool notify, uint32_t flags, rtStream_t stream);
rtError_t rtGetLastError(rtLastErrLevel_t level);
rtError_t rtPeekAtLastError(rtLastErrLevel_t level);
rtError_t rtSetPollingMode(void); // releases: legacy
rtError_t rtSetExceptCallback(rtErrorCallback callback);
rtError_t rtLabelCreate(rtLabel_t *label);
rtError_t rtLabelSet(rtLabel_t label, rtStream_t stream);
rtError_t rtLabelDestroy(rtLabel_t label);
rtError_t rtLabelSwitch(void *ptr, rtCondition_t condition, uint32_t value, rtLabel_t trueLabel,
    rtStream_t stream); // releases: legacy
rtError_t rtLabelGoto(rtLabel_t label, rtStream_t stream);
rtError_t rtNameLabel(rtLabel_t label, const char *name); // releases: legacy
rtError_t rtRegTaskFailCallbackByModule(const char *moduleName, rtTaskFailCallback callback);

#ifdef __cplusplus
}
#endif

#endif
