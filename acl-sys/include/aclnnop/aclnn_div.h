#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnDiv, const aclTensor *self, const aclTensor *other, aclTensor *out);
