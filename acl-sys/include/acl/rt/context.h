/* Contexts. */
#ifndef ASCEND_SDK_ACL_RT_CONTEXT_H
#define ASCEND_SDK_ACL_RT_CONTEXT_H

#include "../acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtGetCurrentContext(aclrtContext *context);
aclError aclrtCtxGetCurrentDefaultStream(aclrtStream *stream); // releases: 8.5+

#ifdef __cplusplus
}
#endif

#endif
