/* What every operator header needs. */
#ifndef ASCEND_SDK_ACLNN_ACLNN_BASE_H
#define ASCEND_SDK_ACLNN_ACLNN_BASE_H

#include "acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnInit(const char *configPath);
aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
#define ACLNN_LINKAGE extern "C"
#else
#define ACLNN_LINKAGE
#endif

/* Declares both phases of an operator: nameGetWorkspaceSize, which plans it, and name, which queues it. */
#define ACLNN_OPERATOR(name, ...) \
    ACLNN_LINKAGE aclnnStatus name##GetWorkspaceSize(__VA_ARGS__, uint64_t *workspaceSize, \
        aclOpExecutor **executor); \
    ACLNN_LINKAGE aclnnStatus name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, \
        aclrtStream stream)

#ifdef __cplusplus
}
#endif

#endif
