#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnRmsNorm, const aclTensor *x, const aclTensor *gamma, double epsilon,
    const aclTensor *yOut, const aclTensor *rstdOut);
