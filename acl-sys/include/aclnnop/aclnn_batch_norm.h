#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnBatchNorm, const aclTensor *input, const aclTensor *weight,
    const aclTensor *bias, aclTensor *runningMean, aclTensor *runningVar, bool training,
    double momentum, double eps, aclTensor *output, aclTensor *saveMean, aclTensor *saveInvstd);
