#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnCat, const aclTensorList *tensors, int64_t dim, aclTensor *out);
