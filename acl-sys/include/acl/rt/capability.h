/* What the install and a device can do, and how many cores a process may use. */
#ifndef ASCEND_SDK_ACL_RT_CAPABILITY_H
#define ASCEND_SDK_ACL_RT_CAPABILITY_H

#include "../acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_DEV_FEATURE_NOT_SUPPORT 0x00000000
#define ACL_DEV_FEATURE_SUPPORT 0x00000001

typedef enum aclCannAttr {
    ACL_CANN_ATTR_UNDEFINED = -1,
    ACL_CANN_ATTR_INF_NAN = 0,
    ACL_CANN_ATTR_BF16 = 1,
    ACL_CANN_ATTR_JIT_COMPILE = 2,
} aclCannAttr;

typedef enum aclrtDevFeatureType {
    ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV = 1,
    ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV = 21,
} aclrtDevFeatureType;

typedef enum aclrtDevResLimitType {
    ACL_RT_DEV_RES_CUBE_CORE = 0,
    ACL_RT_DEV_RES_VECTOR_CORE = 1,
} aclrtDevResLimitType;

aclError aclGetCannAttributeList(const aclCannAttr **cannAttrList, size_t *num); // releases: 8.1+
aclError aclGetCannAttribute(aclCannAttr cannAttr, int32_t *value); // releases: 8.1+
aclError aclrtCheckArchCompatibility(const char *socVersion, int32_t *canCompatible); // releases: 8.5+
aclError aclrtGetDeviceCapability(int32_t deviceId, aclrtDevFeatureType devFeatureType,
    int32_t *value); // releases: 8.5+
aclError aclrtGetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t *value); // releases: 8.5+
aclError aclrtSetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t value); // releases: 8.5+
aclError aclrtResetDeviceResLimit(int32_t deviceId); // releases: 8.5+
aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t *value); // releases: 8.5+

#ifdef __cplusplus
}
#endif

#endif
