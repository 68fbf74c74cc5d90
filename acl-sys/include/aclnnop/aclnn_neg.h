#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnNeg, const aclTensor *self, aclTensor *out);
