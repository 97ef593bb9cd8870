/* Sealed shared memory. */
#include "belay_jni.h"
#include "dev_belay_dataplane_sys_Syscalls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { HUGE_PAGE = 2 << 20 };

SYS(jint, memfdCreate)(JNI_ARGS, jlong name, jlong bytes) {
    int fd = memfd_create(pointer(name), MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;
    if (ftruncate(fd, bytes) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return fd;
    int error = errno;
    close(fd);
    return -error;
}

SYS(jlong, sealedSize)(JNI_ARGS, jint fd) {
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || fstat(fd, &status) < 0)
        return -errno;
    return seals & F_SEAL_SHRINK ? status.st_size : -EPERM;
}

/* The kernel aligns shared memory for huge pages only where it would make them by itself. */
static void *huge_page_hint(size_t bytes) {
    char *room = mmap(NULL, bytes + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    munmap(room, bytes + HUGE_PAGE);
    return room + -(uintptr_t)room % HUGE_PAGE;
}

SYS(jlong, mmap)(JNI_ARGS, jint fd, jlong offset, jlong bytes) {
    void *hint = bytes >= HUGE_PAGE ? huge_page_hint(bytes) : NULL;
    void *address = mmap(hint, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    if (address == MAP_FAILED)
        return -errno;
    /* Writing a core dump would allocate every page of a sparse mapping. */
    madvise(address, bytes, MADV_DONTDUMP);
    return (jlong)(uintptr_t)address;
}

SYS(jint, munmap)(JNI_ARGS, jlong address, jlong bytes) {
    return or_errno(munmap(pointer(address), bytes));
}

SYS(jint, readAt)(JNI_ARGS, jint fd, jlong offset, jlong address, jlong bytes) {
    for (jlong done = 0; done < bytes;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, pointer(address + done), bytes - done, offset + done));
        if (got <= 0)
            return got == 0 ? -ENODATA : -errno;
        done += got;
    }
    return 0;
}

SYS(jint, populate)(JNI_ARGS, jint fd, jlong base, jlong offset, jlong bytes) {
    long page = sysconf(_SC_PAGESIZE);
    bytes += offset % page;
    offset -= offset % page;
    char *start = pointer(base + offset);
    /*
     * One huge page takes a quarter of the time of its small ones, to make and in every later use. Linux 6.1 and later
     * make one if they can, around a page that is there.
     */
    if (bytes == HUGE_PAGE && offset % HUGE_PAGE == 0 && madvise(start, page, MADV_POPULATE_WRITE) == 0)
        madvise(start, bytes, MADV_COLLAPSE);
    if (TEMP_FAILURE_RETRY(madvise(start, bytes, MADV_POPULATE_WRITE)) == 0)
        return 0;
    /* EFAULT stands for the SIGBUS that a page which could not be allocated would have raised. */
    if (errno != EINVAL)
        return errno == EFAULT ? -ENOMEM : -errno;

    /* Before Linux 5.14. Once the pages are allocated, touching them cannot raise SIGBUS. */
    if (TEMP_FAILURE_RETRY(fallocate(fd, 0, offset, bytes)) < 0)
        return -errno;
    for (jlong at = 0; at < bytes; at += page)
        (void)*(volatile char *)(start + at);
    return 0;
}

SYS(jint, punchHole)(JNI_ARGS, jint fd, jlong offset, jlong bytes) {
    return or_errno(TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes)));
}
