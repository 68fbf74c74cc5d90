#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnInplaceMaskedFillScalar, aclTensor *selfRef, const aclTensor *mask,
    const aclScalar *value);
