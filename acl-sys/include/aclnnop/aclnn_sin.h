#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnSin, const aclTensor *self, aclTensor *out);
