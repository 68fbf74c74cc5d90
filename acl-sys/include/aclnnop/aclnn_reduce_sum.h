#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnReduceSum, const aclTensor *self, const aclIntArray *dims, bool keepDims,
    aclDataType dtype, aclTensor *out);
