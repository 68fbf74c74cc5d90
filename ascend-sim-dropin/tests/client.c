/* A C program as its author would write it for CANN. It prints what it observes. */
#include <acl/acl.h>
#include <dlfcn.h>
#include <runtime/dev.h>
#include <runtime/inner_kernel.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) \
    do { \
        aclError status = (call); \
        if (status != ACL_SUCCESS) { \
            printf("%s gave %d\n", #call, status); \
            exit(1); \
        } \
    } while (0)

static void round_trip(void) {
    aclrtStream stream;
    void *device;
    char *host;
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMallocHost((void **)&host, 64));
    CHECK(aclrtMemcpy(device, 64, "there and back", 15, ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK(aclrtMemcpyAsync(host, 64, device, 15, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    CHECK(aclrtSynchronizeStream(stream));
    puts(host);
    CHECK(aclrtFreeHost(host));
    CHECK(aclrtFree(device));
    CHECK(aclrtDestroyStream(stream));
}

static void device_through(const char *library) {
    void *handle = dlopen(library, RTLD_NOW);
    rtError_t (*get_device)(int32_t *) = dlsym(handle, "rtGetDevice");
    int32_t device = -1;
    CHECK(get_device(&device));
    printf("%s: device %d\n", library, device);
    dlclose(handle);
}

int main(int count, char **libraries) {
    const void *stack;
    uint32_t size;
    aclrtStream stream;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(3));
    round_trip();
    for (int i = 1; i < count; i++) device_through(libraries[i]);
    ACL_APP_LOG(ACL_ERROR, "%d %.1f %s %d %d", 1, 2.5, "three", 4, 5);
    printf("default stream: %d\n", aclrtCtxGetCurrentDefaultStream(&stream));
    printf("stack: %d\n", rtGetStackBuffer(NULL, 0, 0, 1, 1, &stack, &size));
    printf("last error: %d\n", rtGetLastError(RT_THREAD_LEVEL));
    CHECK(aclrtResetDevice(3));
    CHECK(aclFinalize());
    return 0;
}
