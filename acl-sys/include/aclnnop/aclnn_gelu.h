#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnGelu, const aclTensor *self, aclTensor *out);
