#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnRelu, const aclTensor *self, const aclTensor *out);
