#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnBatchMatMul, const aclTensor *self, const aclTensor *mat2, aclTensor *out,
    int8_t cubeMathType);
