/* Unix stream sockets that carry descriptors. */
#include "belay_jni.h"
#include "dev_belay_dataplane_sys_Syscalls.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MAX_DESCRIPTORS dev_belay_dataplane_sys_Syscalls_MAX_DESCRIPTORS

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
};

static int open_socket(const struct sockaddr_un *address, jboolean listening) {
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    const struct sockaddr *name = (const struct sockaddr *)address;
    if (listening ? bind(fd, name, sizeof *address) == 0 && listen(fd, SOMAXCONN) == 0
                  : TEMP_FAILURE_RETRY(connect(fd, name, sizeof *address)) == 0)
        return fd;
    int error = errno;
    close(fd);
    return -error;
}

SYS(jint, unixOpen)(JNI_ARGS, jlong directory, jlong file, jboolean listening) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int room = sizeof address.sun_path;
    const char *parent = pointer(directory), *name = pointer(file);
    if (snprintf(address.sun_path, room, "%s/%s", parent, name) < room)
        return open_socket(&address, listening);

    int handle = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (handle < 0)
        return -errno;
    int fits = snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", handle, name) < room;
    int result = fits ? open_socket(&address, listening) : -ENAMETOOLONG;
    close(handle);
    return result;
}

SYS(jint, accept)(JNI_ARGS, jint fd) {
    return or_errno(TEMP_FAILURE_RETRY(accept4(fd, NULL, NULL, SOCK_CLOEXEC)));
}

SYS(jint, shutdown)(JNI_ARGS, jint fd) {
    return or_errno(shutdown(fd, SHUT_RDWR));
}

SYS(jint, peerPid)(JNI_ARGS, jint fd) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ? -errno : peer.pid;
}

SYS(jint, sendTimeout)(JNI_ARGS, jint fd, jlong micros) {
    struct timeval timeout = {.tv_sec = micros / 1000000, .tv_usec = micros % 1000000};
    return or_errno(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout));
}

SYS(jint, unixSend)(JNI_ARGS, jint fd, jlong address, jint bytes, jintArray descriptors, jint count) {
    union rights rights;
    struct iovec data = {.iov_base = pointer(address), .iov_len = bytes};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (count > 0) {
        memset(&rights, 0, sizeof rights);
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
        rights.header.cmsg_len = CMSG_LEN(count * sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        (*env)->GetIntArrayRegion(env, descriptors, 0, count, (jint *)CMSG_DATA(&rights.header));
    }
    return or_errno(TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)));
}

SYS(jint, unixReceive)(JNI_ARGS, jint fd, jlong address, jint bytes, jintArray descriptors) {
    union rights rights;
    struct iovec data = {.iov_base = pointer(address), .iov_len = bytes};
    /* Without a control buffer, the kernel closes whatever descriptors came with the bytes. */
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (descriptors) {
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(fd, &message, MSG_CMSG_CLOEXEC));
    if (received < 0)
        return -errno;
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        jsize count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        (*env)->SetIntArrayRegion(env, descriptors, 0, count, (jint *)CMSG_DATA(header));
    }
    return received;
}
