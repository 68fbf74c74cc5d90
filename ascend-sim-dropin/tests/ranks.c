/* An HCCL program as its author would write it, with a twin in place of its kernel. */
#include <acl/acl.h>
#include <ascend_sim/twin.h>
#include <hccl/hccl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RANKS 4

#define CHECK(call) \
    do { \
        if ((call) != 0) { \
            printf("%s failed: %s\n", #call, aclGetRecentErrMsg()); \
            exit(1); \
        } \
    } while (0)

static HcclRootInfo root;

static aclError square(ascendSimLaunch *launch, const void *args, size_t size, uint32_t blocks, void *data) {
    int32_t *value = ascendSimTwinUpdate(launch, *(void *const *)args, sizeof *value);
    if (value) *value *= *value;
    return ACL_SUCCESS;
}

static void *run_rank(void *argument) {
    int32_t rank = (intptr_t)argument, sum;
    HcclComm comm;
    aclrtStream stream;
    void *value;
    CHECK(aclrtSetDevice(rank));
    CHECK(HcclCommInitRootInfo(RANKS, &root, rank, &comm));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtMalloc(&value, sizeof rank, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMemcpy(value, sizeof rank, &rank, sizeof rank, ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK(ascendSimLaunchTwin("square", 1, stream, &value, sizeof value));
    CHECK(HcclAllReduce(value, value, 1, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM, comm, stream));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(&sum, sizeof sum, value, sizeof sum, ACL_MEMCPY_DEVICE_TO_HOST));
    printf("sum of squares: %d\n", sum);
    CHECK(HcclCommDestroy(comm));
    CHECK(aclrtFree(value));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(rank));
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(HcclGetRootInfo(&root));
    if (argc == 1) {
        pthread_t threads[RANKS];
        CHECK(ascendSimRegisterTwin("square", square, NULL));
        for (intptr_t rank = 0; rank < RANKS; rank++) CHECK(pthread_create(&threads[rank], NULL, run_rank, (void *)rank));
        for (int rank = 0; rank < RANKS; rank++) CHECK(pthread_join(threads[rank], NULL));
    } else if (strcmp(argv[1], "root") == 0) {
        CHECK(fwrite(&root, sizeof root, 1, stdout) != 1);
    } else {
        HcclComm comm;
        CHECK(fread(&root, sizeof root, 1, stdin) != 1);
        puts(HcclGetErrorString(HcclCommInitRootInfo(2, &root, 1, &comm)));
        puts(aclGetRecentErrMsg());
    }
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return 0;
}
