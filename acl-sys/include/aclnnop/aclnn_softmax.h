#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnSoftmax, const aclTensor *self, int64_t dim, aclTensor *out);
