/* AscendCL: the runtime and compiled models. */
#ifndef ASCEND_SDK_ACL_ACL_H
#define ASCEND_SDK_ACL_ACL_H

#include "acl_mdl.h"
#include "acl_rt.h"

#endif
