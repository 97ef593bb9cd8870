/* Descriptors, and ways to sleep and wake. */
#include "belay_jni.h"
#include "dev_belay_dataplane_sys_Syscalls.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { EVENT_BATCH = 64 };

static struct timespec from_nanos(jlong nanos) {
    return (struct timespec){.tv_sec = nanos / 1000000000, .tv_nsec = nanos % 1000000000};
}

SYS(jstring, strerror)(JNI_ARGS, jint error) {
    char text[128];
    return (*env)->NewStringUTF(env, strerror_r(error, text, sizeof text));
}

SYS(jint, close)(JNI_ARGS, jint fd) {
    return or_errno(close(fd));
}

SYS(jint, duplicate)(JNI_ARGS, jint fd) {
    return or_errno(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

SYS(jint, eventfd)(JNI_ARGS) {
    return or_errno(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

SYS(jint, eventfdSignal)(JNI_ARGS, jint fd) {
    return or_errno(eventfd_write(fd, 1));
}

SYS(jlong, eventfdDrain)(JNI_ARGS, jint fd) {
    eventfd_t count;
    if (eventfd_read(fd, &count) < 0)
        return -errno;
    return count > INT64_MAX ? INT64_MAX : (jlong)count;
}

SYS(jint, futexWake)(JNI_ARGS, jlong word) {
    return or_errno(syscall(SYS_futex, pointer(word), FUTEX_WAKE, INT_MAX, NULL, NULL, 0));
}

SYS(jint, futexWait)(JNI_ARGS, jlong word, jint expected, jlong nanos) {
    struct timespec timeout = from_nanos(nanos);
    return or_errno(syscall(SYS_futex, pointer(word), FUTEX_WAIT, expected, &timeout, NULL, 0));
}

SYS(jint, epollCreate)(JNI_ARGS) {
    return or_errno(epoll_create1(EPOLL_CLOEXEC));
}

SYS(jint, epollAdd)(JNI_ARGS, jint epoll, jint fd, jboolean edge, jint tag) {
    struct epoll_event event = {.events = EPOLLIN | (edge ? EPOLLET : 0), .data.u32 = tag};
    return or_errno(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
}

SYS(jint, epollRemove)(JNI_ARGS, jint epoll, jint fd) {
    return or_errno(epoll_ctl(epoll, EPOLL_CTL_DEL, fd, NULL));
}

SYS(jint, epollWait)(JNI_ARGS, jint epoll, jlong nanos) {
    /* epoll_wait counts in milliseconds, and epoll_pwait2 needs Linux 5.11; ppoll is exact everywhere. */
    struct timespec timeout = from_nanos(nanos);
    int count = ppoll(&(struct pollfd){.fd = epoll, .events = POLLIN}, 1, &timeout, NULL);
    struct epoll_event events[EVENT_BATCH];
    if (count > 0)
        count = epoll_wait(epoll, events, EVENT_BATCH, 0);
    if (count < 0)
        return errno == EINTR ? 0 : -errno;
    jint tags = 0;
    for (int i = 0; i < count; i++)
        tags |= events[i].data.u32;
    return tags;
}
