#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnSilu, const aclTensor *self, aclTensor *out);
