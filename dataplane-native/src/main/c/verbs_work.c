/* Posting and polling, a batch for each crossing. None of these blocks. */
#include "verbs_shim.h"

#define BATCH SHIM(BATCH)

/* WorkRequests.java and CompletionQueue.java know these layouts. */
struct request {
    uint64_t id;
    struct ibv_sge data;
    uint64_t target; /* an address handle, or the remote address of a read */
    uint32_t remote; /* a queue pair number, or the remote key of a read */
    uint32_t flags;
};
_Static_assert(sizeof(struct request) == 40, "layout");

struct completion {
    uint64_t id;
    int32_t status;
    uint32_t bytes;
};
_Static_assert(sizeof(struct completion) == 16, "layout");

VERBS(jint, postSend)(JNI_ARGS, jlong qp, jlong array, jint count) {
    struct request *requests = pointer(array);
    struct ibv_send_wr list[BATCH], *bad;
    for (int i = 0; i < count; i++) {
        struct request *request = &requests[i];
        list[i] = (struct ibv_send_wr){.wr_id = request->id,
                                       .next = i + 1 < count ? &list[i + 1] : NULL,
                                       .sg_list = &request->data,
                                       .num_sge = 1,
                                       .send_flags = (request->flags & SHIM(SIGNALLED) ? IBV_SEND_SIGNALED : 0) |
                                                     (request->flags & SHIM(INLINE) ? IBV_SEND_INLINE : 0)};
        if (request->flags & SHIM(READ)) {
            list[i].opcode = IBV_WR_RDMA_READ;
            list[i].wr.rdma.remote_addr = request->target;
            list[i].wr.rdma.rkey = request->remote;
        } else {
            list[i].opcode = IBV_WR_SEND;
            list[i].wr.ud.ah = pointer(request->target);
            list[i].wr.ud.remote_qpn = request->remote;
            list[i].wr.ud.remote_qkey = SHIM(QUEUE_KEY);
        }
    }
    return status(ibv_post_send(pointer(qp), list, &bad));
}

VERBS(jint, postReceive)(JNI_ARGS, jlong qp, jlong array, jint count) {
    struct request *requests = pointer(array);
    struct ibv_recv_wr list[BATCH], *bad;
    for (int i = 0; i < count; i++)
        list[i] = (struct ibv_recv_wr){.wr_id = requests[i].id,
                                       .next = i + 1 < count ? &list[i + 1] : NULL,
                                       .sg_list = &requests[i].data,
                                       .num_sge = 1};
    return status(ibv_post_recv(pointer(qp), list, &bad));
}

VERBS(jint, pollCq)(JNI_ARGS, jlong cq, jlong array) {
    struct ibv_wc polled[BATCH];
    int count = ibv_poll_cq(pointer(cq), BATCH, polled);
    struct completion *completions = pointer(array);
    for (int i = 0; i < count; i++)
        completions[i] = (struct completion){.id = polled[i].wr_id,
                                             .status = polled[i].status,
                                             .bytes = polled[i].status == IBV_WC_SUCCESS ? polled[i].byte_len : 0};
    return count < 0 ? -EIO : count;
}

VERBS(jint, armCq)(JNI_ARGS, jlong cq) {
    return status(ibv_req_notify_cq(pointer(cq), 0));
}

VERBS(jint, takeCqEvent)(JNI_ARGS, jlong channel) {
    struct ibv_cq *cq;
    void *context;
    if (ibv_get_cq_event(pointer(channel), &cq, &context))
        return -errno;
    ibv_ack_cq_events(cq, 1);
    return 0;
}

VERBS(jstring, describeStatus)(JNI_ARGS, jint completion_status) {
    return (*env)->NewStringUTF(env, ibv_wc_status_str(completion_status));
}

_Static_assert(SHIM(REMOTE_ACCESS_ERROR) == IBV_WC_REM_ACCESS_ERR, "Shim.java repeats this value");
