#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnPermute, const aclTensor *self, const aclIntArray *dims, aclTensor *out);
