#include "frame.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void frame_put(struct frame *frame, const void *data, size_t bytes) {
    if (frame->broken || bytes == 0)
        return;
    if (bytes > frame->capacity - frame->length) {
        size_t capacity = 2 * (frame->length + bytes);
        char *body = realloc(frame->body, capacity);
        if (!body) {
            frame->broken = true;
            return;
        }
        frame->body = body;
        frame->capacity = capacity;
    }
    memcpy(frame->body + frame->length, data, bytes);
    frame->length += bytes;
}

void frame_put32(struct frame *frame, int32_t value) {
    frame_put(frame, &value, sizeof value);
}

void frame_put64(struct frame *frame, int64_t value) {
    frame_put(frame, &value, sizeof value);
}

void frame_put_text(struct frame *frame, const char *text) {
    size_t length = text ? strlen(text) : 0;
    frame_put32(frame, (int32_t)length);
    frame_put(frame, text, length);
}

static void get(struct frame *frame, void *value, size_t bytes) {
    if (frame_remaining(frame) < bytes) {
        frame->broken = true;
        frame->position = frame->length;
        return;
    }
    memcpy(value, frame->body + frame->position, bytes);
    frame->position += bytes;
}

int32_t frame_get32(struct frame *frame) {
    int32_t value = 0;
    get(frame, &value, sizeof value);
    return value;
}

int64_t frame_get64(struct frame *frame) {
    int64_t value = 0;
    get(frame, &value, sizeof value);
    return value;
}

const char *frame_get_string(struct frame *frame) {
    const char *start = frame->body + frame->position, *end = memchr(start, 0, frame_remaining(frame));
    frame->broken |= !end;
    frame->position = end ? (size_t)(end + 1 - frame->body) : frame->length;
    return end ? start : "";
}

int frame_send(int socket, const struct frame *frame) {
    if (frame->broken)
        return -ENOMEM;
    if (frame->length > FRAME_MAX_BYTES)
        return -EMSGSIZE;
    uint32_t header[2] = {(uint32_t)frame->length, frame->type};
    struct iovec parts[2] = {{header, sizeof header}, {frame->body, frame->length}};
    while (parts[0].iov_len + parts[1].iov_len > 0) {
        ssize_t sent = sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return -errno;
        for (struct iovec *part = parts; sent > 0; part++) {
            size_t done = (size_t)sent < part->iov_len ? (size_t)sent : part->iov_len;
            part->iov_base = (char *)part->iov_base + done;
            part->iov_len -= done;
            sent -= (ssize_t)done;
        }
    }
    return 0;
}

static int receive(int socket, struct frame *frame, void *into, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof frame->descriptors)];
        struct iovec rest = {(char *)into + done, bytes - done};
        struct msghdr message = {
            .msg_iov = &rest, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
        ssize_t received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return received ? -errno : -ECONNRESET;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        if (rights && rights->cmsg_type == SCM_RIGHTS) {
            frame->descriptor_count = (int)((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
            memcpy(frame->descriptors, CMSG_DATA(rights), (size_t)frame->descriptor_count * sizeof(int));
        }
        if (message.msg_flags & MSG_CTRUNC)
            return -EMFILE;
        done += (size_t)received;
    }
    return 0;
}

int frame_receive(int socket, struct frame *frame) {
    uint32_t header[2];
    int error = receive(socket, frame, header, sizeof header);
    if (error)
        return error;
    if (header[0] > FRAME_MAX_BYTES)
        return -EMSGSIZE;
    frame->type = header[1];
    frame->length = frame->capacity = header[0];
    /* The byte beyond ends a text that ends the frame. */
    frame->body = calloc(1, frame->length + 1);
    return frame->body ? receive(socket, frame, frame->body, frame->length) : -ENOMEM;
}

void frame_clear(struct frame *frame) {
    for (int i = 0; i < frame->descriptor_count; i++)
        close(frame->descriptors[i]);
    free(frame->body);
    *frame = (struct frame){0};
}
