#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnIndexSelect, const aclTensor *self, int64_t dim, const aclTensor *index,
    aclTensor *out);
