#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnInplaceFillScalar, aclTensor *selfRef, const aclScalar *value);
