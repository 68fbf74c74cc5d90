#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnLayerNorm, const aclTensor *input, const aclIntArray *normalizedShape,
    const aclTensor *weightOptional, const aclTensor *biasOptional, double eps, aclTensor *out,
    aclTensor *meanOutOptional, aclTensor *rstdOutOptional);
