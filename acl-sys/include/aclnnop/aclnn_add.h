#pragma once
#include "../aclnn/aclnn_base.h"

ACLNN_OPERATOR(aclnnAdd, const aclTensor *self, const aclTensor *other, const aclScalar *alpha,
    aclTensor *out);
ACLNN_OPERATOR(aclnnAdds, const aclTensor *self, const aclScalar *other, const aclScalar *alpha,
    aclTensor *out);
ACLNN_OPERATOR(aclnnInplaceAdd, const aclTensor *selfRef, const aclTensor *other,
    const aclScalar *alpha);
