/* The runtime, one header per family. */
#ifndef ASCEND_SDK_ACL_ACL_RT_H
#define ASCEND_SDK_ACL_ACL_RT_H

#include "rt/builtin.h"
#include "rt/callback.h"
#include "rt/capability.h"
#include "rt/context.h"
#include "rt/device.h"
#include "rt/event.h"
#include "rt/graph.h"
#include "rt/group.h"
#include "rt/health.h"
#include "rt/init.h"
#include "rt/kernel.h"
#include "rt/label.h"
#include "rt/memory.h"
#include "rt/notify.h"
#include "rt/peer.h"
#include "rt/stream.h"

#endif
