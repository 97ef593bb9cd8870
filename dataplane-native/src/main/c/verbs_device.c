/* Devices, ports, GIDs, events and memory regions. */
#include "verbs_shim.h"

#include <fcntl.h>

static jint nonblocking(int fd) {
    int flags = fcntl(fd, F_GETFL);
    return flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0 ? -errno : 0;
}

#define RETURN_FIELDS(out, ...)                                                                                        \
    do {                                                                                                               \
        const jlong fields[] = {__VA_ARGS__};                                                                          \
        (*env)->SetLongArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);                               \
        return 0;                                                                                                      \
    } while (0)

VERBS(jlong, getDeviceList)(JNI_ARGS) {
    return handle_or_errno(ibv_get_device_list(NULL));
}

VERBS(void, freeDeviceList)(JNI_ARGS, jlong list) {
    ibv_free_device_list(pointer(list));
}

VERBS(jstring, deviceName)(JNI_ARGS, jlong list, jint index) {
    struct ibv_device **devices = pointer(list);
    return devices[index] ? (*env)->NewStringUTF(env, ibv_get_device_name(devices[index])) : NULL;
}

VERBS(jlong, openDevice)(JNI_ARGS, jlong list, jint index) {
    struct ibv_device **devices = pointer(list);
    struct ibv_context *context = ibv_open_device(devices[index]);
    jint error = context ? nonblocking(context->async_fd) : 0;
    if (error)
        ibv_close_device(context);
    return error ? error : handle_or_errno(context);
}

VERBS(jint, closeDevice)(JNI_ARGS, jlong context) {
    return status(ibv_close_device(pointer(context)));
}

VERBS(jint, queryDevice)(JNI_ARGS, jlong handle, jlongArray out) {
    struct ibv_context *context = pointer(handle);
    struct ibv_device_attr device;
    jint error = status(ibv_query_device(context, &device));
    if (error)
        return error;
    RETURN_FIELDS(out, context->device->transport_type == IBV_TRANSPORT_IB, device.phys_port_cnt, device.max_qp_wr,
                  device.max_qp_init_rd_atom, device.max_qp_rd_atom);
}

VERBS(jint, queryPort)(JNI_ARGS, jlong context, jint number, jlongArray out) {
    struct ibv_port_attr port;
    jint error = status(ibv_query_port(pointer(context), number, &port));
    if (error)
        return error;
    RETURN_FIELDS(out, port.state == IBV_PORT_ACTIVE || port.state == IBV_PORT_ACTIVE_DEFER,
                  port.link_layer == IBV_LINK_LAYER_ETHERNET, 128 << port.active_mtu, port.lid,
                  (port.flags & IBV_QPF_GRH_REQUIRED) != 0, port.max_msg_sz, port.gid_tbl_len);
}

VERBS(jint, queryGid)(JNI_ARGS, jlong context, jint port, jint index, jlongArray out) {
    struct ibv_gid_entry entry;
    jint error = status(ibv_query_gid_ex(pointer(context), port, index, &entry, 0));
    if (error)
        return error;
    RETURN_FIELDS(out, entry.gid_type, be64toh(entry.gid.global.subnet_prefix), be64toh(entry.gid.global.interface_id));
}

VERBS(jint, nextEvent)(JNI_ARGS, jlong context, jlongArray out) {
    struct ibv_async_event event;
    if (ibv_get_async_event(pointer(context), &event))
        return -errno;
    /* The queue pair or queue may be destroyed once this is acknowledged, so Java only compares its address. */
    jlong subject = (jlong)(uintptr_t)event.element.qp;
    jlong event_type = event.event_type;
    ibv_ack_async_event(&event);
    RETURN_FIELDS(out, event_type, subject);
}

VERBS(jlong, allocPd)(JNI_ARGS, jlong context) {
    return handle_or_errno(ibv_alloc_pd(pointer(context)));
}

VERBS(jint, deallocPd)(JNI_ARGS, jlong pd) {
    return status(ibv_dealloc_pd(pointer(pd)));
}

VERBS(jlong, regMr)(JNI_ARGS, jlong pd, jlong address, jlong bytes, jboolean remote_read) {
    /* Only completions order what is read, so PCIe need not. The flag is optional, and ignored where unsupported. */
    unsigned access = IBV_ACCESS_LOCAL_WRITE | (remote_read ? IBV_ACCESS_REMOTE_READ | IBV_ACCESS_RELAXED_ORDERING : 0);
    return handle_or_errno(ibv_reg_mr(pointer(pd), pointer(address), bytes, access));
}

VERBS(jint, localKey)(JNI_ARGS, jlong mr) {
    return ((struct ibv_mr *)pointer(mr))->lkey;
}

VERBS(jint, remoteKey)(JNI_ARGS, jlong mr) {
    return ((struct ibv_mr *)pointer(mr))->rkey;
}

VERBS(jint, deregMr)(JNI_ARGS, jlong mr) {
    return status(ibv_dereg_mr(pointer(mr)));
}

VERBS(jlong, createChannel)(JNI_ARGS, jlong context) {
    struct ibv_comp_channel *channel = ibv_create_comp_channel(pointer(context));
    jint error = channel ? nonblocking(channel->fd) : 0;
    if (error)
        ibv_destroy_comp_channel(channel);
    return error ? error : handle_or_errno(channel);
}

VERBS(jint, channelDescriptor)(JNI_ARGS, jlong channel) {
    return ((struct ibv_comp_channel *)pointer(channel))->fd;
}

VERBS(jint, destroyChannel)(JNI_ARGS, jlong channel) {
    return status(ibv_destroy_comp_channel(pointer(channel)));
}

_Static_assert(SHIM(QUEUE_OVERRUN) == IBV_EVENT_CQ_ERR && SHIM(QUEUE_PAIR_FATAL) == IBV_EVENT_QP_FATAL &&
                   SHIM(DEVICE_FATAL) == IBV_EVENT_DEVICE_FATAL,
               "Shim.java repeats these values");
