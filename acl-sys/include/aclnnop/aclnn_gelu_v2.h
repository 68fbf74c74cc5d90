#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnGeluV2, const aclTensor *x, int64_t approximate, aclTensor *y);
