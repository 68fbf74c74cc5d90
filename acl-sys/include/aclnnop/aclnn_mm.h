#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnMm, const aclTensor *self, const aclTensor *mat2, aclTensor *out,
    int8_t cubeMathType);
