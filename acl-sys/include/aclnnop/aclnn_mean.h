#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnMean, const aclTensor *self, const aclIntArray *dim, bool keepDim,
    aclDataType dtype, aclTensor *out);
