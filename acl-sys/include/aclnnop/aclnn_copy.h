#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnInplaceCopy, aclTensor *selfRef, const aclTensor *src);
