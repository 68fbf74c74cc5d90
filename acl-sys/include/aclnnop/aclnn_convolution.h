#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnConvolution, const aclTensor *input, const aclTensor *weight,
    const aclTensor *bias, const aclIntArray *stride, const aclIntArray *padding,
    const aclIntArray *dilation, bool transposed, const aclIntArray *outputPadding, int64_t groups,
    aclTensor *output, int8_t cubeMathType);
