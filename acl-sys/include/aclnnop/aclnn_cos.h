#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnCos, const aclTensor *input, aclTensor *out);
