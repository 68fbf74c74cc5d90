/* The small-task rate through the drop-in library. Prints tasks per second. */
#include <acl/acl.h>
#include <stdio.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(void) {
    const int tasks = 200000;
    void *stream, *a, *b;
    int failed = aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
                 aclrtMalloc(&a, 64, ACL_MEM_MALLOC_HUGE_FIRST) || aclrtMalloc(&b, 64, ACL_MEM_MALLOC_HUGE_FIRST) ||
                 aclrtMemset(a, 64, 1, 64);
    double best = 0;
    for (int round = 0; round < 5 && !failed; round++) {
        double start = now();
        for (int i = 0; i < tasks; i++) failed |= aclrtMemcpyAsync(b, 64, a, 64, ACL_MEMCPY_DEVICE_TO_DEVICE, stream);
        failed |= aclrtSynchronizeStream(stream);
        double rate = tasks / (now() - start);
        if (rate > best) best = rate;
    }
    printf("%f", best);
    return failed != 0;
}
