#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnAdaptiveAvgPool2d, const aclTensor *self, const aclIntArray *outputSize,
    aclTensor *out);
