/* UDP in batches, with segmentation and receive offload. UdpSocket.java draws the two arrays that cross. */
#include "belay_jni.h"
#include "dev_belay_dataplane_sys_Syscalls.h"

#include <netinet/in.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#ifndef UDP_SEGMENT
#define UDP_SEGMENT 103
#endif
#ifndef UDP_GRO
#define UDP_GRO 104
#endif

#define SEND_BATCH    dev_belay_dataplane_sys_Syscalls_UDP_SEND_BATCH
#define RECEIVE_BATCH dev_belay_dataplane_sys_Syscalls_UDP_RECEIVE_BATCH

/* The most that the kernel cuts from one send: UDP_MAX_SEGMENTS of Linux 4.18, and what an IP packet holds. */
enum { MAX_SEGMENTS = 64, MAX_SEGMENTED_BYTES = 65000 };

/* An IPv4 address is held in its IPv4-mapped form. */
struct endpoint {
    struct in6_addr address;
    uint32_t scope;
    uint32_t port;
};

struct outgoing {
    struct endpoint to;
    uint64_t data;
    uint64_t bytes;
};
_Static_assert(sizeof(struct outgoing) == 40, "UdpSocket.java knows this layout");

struct incoming {
    int32_t bytes;
    int32_t segment_bytes;
};

union name {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct option {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
};

static socklen_t to_name(const struct endpoint *endpoint, union name *name) {
    if (IN6_IS_ADDR_V4MAPPED(&endpoint->address)) {
        name->v4 = (struct sockaddr_in){
            .sin_family = AF_INET, .sin_port = htons(endpoint->port), .sin_addr = {endpoint->address.s6_addr32[3]}};
        return sizeof name->v4;
    }
    name->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6,
                                     .sin6_port = htons(endpoint->port),
                                     .sin6_addr = endpoint->address,
                                     .sin6_scope_id = endpoint->scope};
    return sizeof name->v6;
}

static int bound_socket(const struct endpoint *local) {
    union name name;
    socklen_t size = to_name(local, &name);
    int fd = socket(name.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, &name.any, size) == 0)
        return or_errno(fd);
    int error = errno;
    close(fd);
    return -error;
}

/* A privileged process may exceed net.core.[rw]mem_max; any other is silently held to it. */
static void grow_buffer(int fd, int forced, int capped, int bytes) {
    if (setsockopt(fd, SOL_SOCKET, forced, &bytes, sizeof bytes) < 0)
        setsockopt(fd, SOL_SOCKET, capped, &bytes, sizeof bytes);
}

static jint int_option(int fd, int level, int option) {
    int value;
    socklen_t size = sizeof value;
    return getsockopt(fd, level, option, &value, &size) < 0 ? -errno : value;
}

SYS(jint, udpOpen)(JNI_ARGS, jlong local, jint buffer_bytes) {
    int fd = bound_socket(pointer(local));
    if (fd >= 0) {
        grow_buffer(fd, SO_RCVBUFFORCE, SO_RCVBUF, buffer_bytes);
        grow_buffer(fd, SO_SNDBUFFORCE, SO_SNDBUF, buffer_bytes);
        /* Refused before Linux 5.0, where datagrams then arrive one by one. */
        setsockopt(fd, SOL_UDP, UDP_GRO, &(int){1}, sizeof(int));
    }
    return fd;
}

SYS(jint, udpPort)(JNI_ARGS, jint fd) {
    union name name;
    socklen_t size = sizeof name;
    if (getsockname(fd, &name.any, &size) < 0)
        return -errno;
    return ntohs(name.any.sa_family == AF_INET ? name.v4.sin_port : name.v6.sin6_port);
}

SYS(jint, udpReceiveBuffer)(JNI_ARGS, jint fd) {
    return int_option(fd, SOL_SOCKET, SO_RCVBUF);
}

SYS(jboolean, udpCanSegment)(JNI_ARGS, jint fd) {
    return int_option(fd, SOL_UDP, UDP_SEGMENT) >= 0;
}

SYS(jint, routeMtu)(JNI_ARGS, jlong local, jlong remote) {
    int fd = bound_socket(pointer(local));
    if (fd < 0)
        return fd;
    union name name;
    socklen_t size = to_name(pointer(remote), &name);
    jint result = or_errno(connect(fd, &name.any, size));
    if (result == 0)
        result = name.any.sa_family == AF_INET ? int_option(fd, SOL_IP, IP_MTU) : int_option(fd, SOL_IPV6, IPV6_MTU);
    close(fd);
    return result;
}

/* How many datagrams can leave as one send: those to one place and of one size, of which the last may be shorter. */
static int run_length(const struct outgoing *first, int count) {
    int run = 1;
    while (run < count && run < MAX_SEGMENTS && (run + 1) * first->bytes <= MAX_SEGMENTED_BYTES &&
           first[run - 1].bytes == first->bytes && first[run].bytes <= first->bytes &&
           memcmp(&first[run].to, &first->to, sizeof first->to) == 0)
        run++;
    return run;
}

static void set_segment_size(struct msghdr *message, struct option *option, uint16_t bytes) {
    memset(option, 0, sizeof *option);
    message->msg_control = option;
    message->msg_controllen = CMSG_SPACE(sizeof bytes);
    struct cmsghdr *header = CMSG_FIRSTHDR(message);
    header->cmsg_len = CMSG_LEN(sizeof bytes);
    header->cmsg_level = SOL_UDP;
    header->cmsg_type = UDP_SEGMENT;
    memcpy(CMSG_DATA(header), &bytes, sizeof bytes);
}

SYS(jint, udpSend)(JNI_ARGS, jint fd, jlong array, jint count, jboolean segment) {
    const struct outgoing *datagrams = pointer(array);
    struct mmsghdr messages[SEND_BATCH];
    struct iovec data[SEND_BATCH];
    union name names[SEND_BATCH];
    struct option options[SEND_BATCH];
    if (count > SEND_BATCH)
        count = SEND_BATCH;

    int built = 0;
    for (int first = 0, run; first < count; first += run, built++) {
        run = segment ? run_length(&datagrams[first], count - first) : 1;
        for (int i = first; i < first + run; i++)
            data[i] = (struct iovec){.iov_base = pointer(datagrams[i].data), .iov_len = datagrams[i].bytes};
        messages[built].msg_hdr = (struct msghdr){.msg_name = &names[built],
                                                  .msg_namelen = to_name(&datagrams[first].to, &names[built]),
                                                  .msg_iov = &data[first],
                                                  .msg_iovlen = run};
        if (run > 1)
            set_segment_size(&messages[built].msg_hdr, &options[built], datagrams[first].bytes);
    }

    int accepted = sendmmsg(fd, messages, built, 0);
    if (accepted < 0)
        return -errno;
    jint sent = 0;
    for (int i = 0; i < accepted; i++)
        sent += messages[i].msg_hdr.msg_iovlen;
    return sent;
}

SYS(jint, udpReceive)(JNI_ARGS, jint fd, jlong buffers, jint stride, jlong array) {
    struct mmsghdr messages[RECEIVE_BATCH];
    struct iovec data[RECEIVE_BATCH];
    struct option options[RECEIVE_BATCH];
    for (int i = 0; i < RECEIVE_BATCH; i++) {
        data[i] = (struct iovec){.iov_base = pointer(buffers + (jlong)i * stride), .iov_len = stride};
        messages[i].msg_hdr = (struct msghdr){
            .msg_iov = &data[i], .msg_iovlen = 1, .msg_control = &options[i], .msg_controllen = sizeof options[i]};
    }

    int count = recvmmsg(fd, messages, RECEIVE_BATCH, 0, NULL);
    struct incoming *results = pointer(array);
    for (int i = 0; i < count; i++) {
        results[i].bytes = results[i].segment_bytes = messages[i].msg_len;
        struct cmsghdr *header = CMSG_FIRSTHDR(&messages[i].msg_hdr);
        if (header && header->cmsg_level == SOL_UDP && header->cmsg_type == UDP_GRO)
            memcpy(&results[i].segment_bytes, CMSG_DATA(header), sizeof(int));
    }
    return or_errno(count);
}
