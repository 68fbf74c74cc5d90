/* Branches and loops inside a built model. */
#ifndef ASCEND_SDK_ACL_RT_LABEL_H
#define ASCEND_SDK_ACL_RT_LABEL_H

#include "../acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void *aclrtLabel;
typedef void *aclrtLabelList;

typedef enum aclrtCondition {
    ACL_RT_EQUAL = 0,
    ACL_RT_NOT_EQUAL = 1,
    ACL_RT_GREATER = 2,
    ACL_RT_GREATER_OR_EQUAL = 3,
    ACL_RT_LESS = 4,
    ACL_RT_LESS_OR_EQUAL = 5,
} aclrtCondition;

typedef enum aclrtCompareDataType {
    ACL_RT_SWITCH_INT32 = 0,
    ACL_RT_SWITCH_INT64 = 1,
} aclrtCompareDataType;

aclError aclrtCreateLabel(aclrtLabel *label); // releases: 8.5+
aclError aclrtCreateLabelList(aclrtLabel *labels, size_t num, aclrtLabelList *labelList); // releases: 8.5+
aclError aclrtSetLabel(aclrtLabel label, aclrtStream stream); // releases: 8.5+
aclError aclrtSwitchLabelByIndex(void *ptr, uint32_t maxValue, aclrtLabelList labelList,
    aclrtStream stream); // releases: 8.5+
aclError aclrtDestroyLabel(aclrtLabel label); // releases: 8.5+
aclError aclrtDestroyLabelList(aclrtLabelList labelList); // releases: 8.5+
aclError aclrtActiveStream(aclrtStream activeStream, aclrtStream stream); // releases: 8.5+
aclError aclrtSwitchStream(void *leftValue, aclrtCondition cond, void *rightValue,
    aclrtCompareDataType dataType, aclrtStream trueStream, aclrtStream falseStream,
    aclrtStream stream); // releases: 8.5+

#ifdef __cplusplus
}
#endif

#endif
