#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnMaxPool, const aclTensor *self, const aclIntArray *kernelShape,
    const aclIntArray *strides, int64_t autoPad, const aclIntArray *pads,
    const aclIntArray *dilations, int64_t ceilMode, aclTensor *out);
