#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnEmbedding, const aclTensor *weight, const aclTensor *indices,
    const aclTensor *out);
