#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnTanh, const aclTensor *self, aclTensor *out);
