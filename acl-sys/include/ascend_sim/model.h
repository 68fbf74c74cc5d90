/* Twins of offline models. */
#ifndef ASCEND_SDK_ASCEND_SIM_MODEL_H
#define ASCEND_SDK_ASCEND_SIM_MODEL_H

#include "twin.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The device memory of an input or output, with the size that this run uses. */
typedef struct ascendSimModelBuffer {
    void *devPtr;
    size_t size;
} ascendSimModelBuffer;

/**
 * Makes `twin` run for each later execution of a model called `name`. Its `args` are an array of
 * `ascendSimModelBuffer`: the inputs, then the outputs. Its `numBlocks` is the dynamic batch size, or 0.
 */
aclError ascendSimRegisterModelTwin(const char *name, ascendSimTwin twin, void *userData); // releases: sim

#ifdef __cplusplus
}
#endif

#endif
