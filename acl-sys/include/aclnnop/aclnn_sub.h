#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnSub, const aclTensor *self, const aclTensor *other, const aclScalar *alpha,
    aclTensor *out);
