/* Signals between streams: notifies, and words of device memory. */
#ifndef ASCEND_SDK_ACL_RT_NOTIFY_H
#define ASCEND_SDK_ACL_RT_NOTIFY_H

#include "../acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_NOTIFY_DEFAULT 0x00000000U
#define ACL_NOTIFY_DEVICE_USE_ONLY 0x00000001U

#define ACL_STREAM_WAIT_VALUE_GEQ 0x00000000U
#define ACL_STREAM_WAIT_VALUE_EQ 0x00000001U
#define ACL_STREAM_WAIT_VALUE_AND 0x00000002U
#define ACL_STREAM_WAIT_VALUE_NOR 0x00000003U

typedef void *aclrtNotify;

aclError aclrtCreateNotify(aclrtNotify *notify, uint64_t flag); // releases: 8.5+
aclError aclrtDestroyNotify(aclrtNotify notify); // releases: 8.5+
aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream); // releases: 8.5+
aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout); // releases: 8.5+
aclError aclrtValueWrite(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream); // releases: 8.5+
aclError aclrtValueWait(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream); // releases: 8.5+

#ifdef __cplusplus
}
#endif

#endif
