#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnArgMax, const aclTensor *self, int64_t dim, bool keepdim, aclTensor *out);
