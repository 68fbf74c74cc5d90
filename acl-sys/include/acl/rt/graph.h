/* Replayable task graphs, built by hand or captured from a stream. */
#ifndef ASCEND_SDK_ACL_RT_GRAPH_H
#define ASCEND_SDK_ACL_RT_GRAPH_H

#include "../acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_MODEL_STREAM_FLAG_HEAD 0x00000000U
#define ACL_MODEL_STREAM_FLAG_DEFAULT 0x7FFFFFFFU

typedef void *aclmdlRI;

typedef enum aclmdlRICaptureMode {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL = 0,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL = 1,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED = 2,
} aclmdlRICaptureMode;

typedef enum aclmdlRICaptureStatus {
    ACL_MODEL_RI_CAPTURE_STATUS_NONE = 0,
    ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE = 1,
    ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED = 2,
} aclmdlRICaptureStatus;

typedef void *aclrtTaskGrp;
typedef void *aclmdlRICondHandle;

typedef enum aclmdlRICondHandleFlag {
    ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT = 1,
} aclmdlRICondHandleFlag;

typedef enum aclmdlRICondTaskType {
    ACL_MODEL_RI_COND_TYPE_IF = 0,
    ACL_MODEL_RI_COND_TYPE_WHILE = 1,
    ACL_MODEL_RI_COND_TYPE_SWITCH = 2,
} aclmdlRICondTaskType;

typedef struct aclmdlRICondTaskParams {
    aclmdlRICondHandle handle;
    aclmdlRICondTaskType type;
    uint32_t size;
    aclmdlRI *modelRIArray;
} aclmdlRICondTaskParams;

aclError aclmdlRIBuildBegin(aclmdlRI *modelRI, uint32_t flag); // releases: 8.5+
aclError aclmdlRIBindStream(aclmdlRI modelRI, aclrtStream stream, uint32_t flag); // releases: 8.5+
aclError aclmdlRIEndTask(aclmdlRI modelRI, aclrtStream stream); // releases: 8.5+
aclError aclmdlRIBuildEnd(aclmdlRI modelRI, void *reserve); // releases: 8.5+
aclError aclmdlRIUnbindStream(aclmdlRI modelRI, aclrtStream stream); // releases: 8.5+
aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode); // releases: 8.1+
aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
    aclmdlRI *modelRI); // releases: 8.1+
aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI); // releases: 8.1+
aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode); // releases: 8.1+
aclError aclmdlRIExecute(aclmdlRI modelRI, int32_t timeout); // releases: 8.5+
aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream); // releases: 8.1+
aclError aclmdlRIDestroy(aclmdlRI modelRI); // releases: 8.1+
aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char *path, uint32_t flags); // releases: 8.5+
aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream); // releases: 8.1+
aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp *handle); // releases: 8.1+
aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp handle); // releases: 8.1+
aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream); // releases: 8.1+
aclError aclmdlRICondHandleCreate(aclmdlRI modelRI, uint32_t defaultLaunchValue,
    aclmdlRICondHandleFlag flag, aclmdlRICondHandle *handle); // releases: 9.1+
aclError aclmdlRICondHandleGetCondPtr(aclmdlRICondHandle handle, uint64_t **ptr); // releases: 9.1+
aclError aclmdlRIAddCondTask(aclmdlRICondTaskParams params, aclrtStream stream, uint32_t flags); // releases: 9.1+
aclError aclmdlRICaptureToModelRIBegin(aclrtStream stream, aclmdlRI modelRI,
    aclmdlRICaptureMode mode); // releases: 9.1+

#ifdef __cplusplus
}
#endif

#endif
