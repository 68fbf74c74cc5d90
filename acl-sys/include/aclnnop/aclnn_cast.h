#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnCast, const aclTensor *self, aclDataType dtype, aclTensor *out);
