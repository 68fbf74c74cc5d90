/* Each piece of work as a C program does it, with no checks and no tracking. */
#include <acl/acl.h>

static char memory[64];

void raw_launch(uint64_t times) {
    while (times--) {
        struct { void *x, *y, *z; uint32_t n; } arguments = {memory, memory, memory, 16};
        aclrtLaunchKernelWithHostArgs(memory, 8, memory, NULL, &arguments, sizeof arguments, NULL, 0);
    }
}

void raw_copy(uint64_t times) {
    while (times--) aclrtMemcpyAsync(memory, 64, memory, 64, ACL_MEMCPY_DEVICE_TO_DEVICE, memory);
}

void raw_zeros(uint64_t times) {
    while (times--) {
        void *buffer;
        aclrtMalloc(&buffer, 64, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemsetAsync(buffer, 64, 0, 64, memory);
        aclrtFree(buffer);
    }
}
