/* Making, connecting and destroying queues and address handles. Any of these may block. */
#include "verbs_shim.h"

/* The fields are those of Route.toArray(). */
static struct ibv_ah_attr to_route(JNIEnv *env, jlongArray array) {
    jlong field[8];
    (*env)->GetLongArrayRegion(env, array, 0, 8, field);
    struct ibv_ah_attr route = {.port_num = field[0], .dlid = field[1], .sl = field[2], .is_global = field[3]};
    if (route.is_global)
        route.grh = (struct ibv_global_route){.sgid_index = field[4],
                                              .dgid.global = {htobe64(field[5]), htobe64(field[6])},
                                              .traffic_class = field[7],
                                              .hop_limit = 64};
    return route;
}

static jint modify(jlong qp, struct ibv_qp_attr attributes, int mask) {
    return status(ibv_modify_qp(pointer(qp), &attributes, IBV_QP_STATE | mask));
}

VERBS(jlong, createAh)(JNI_ARGS, jlong pd, jlongArray array) {
    struct ibv_ah_attr route = to_route(env, array);
    return handle_or_errno(ibv_create_ah(pointer(pd), &route));
}

VERBS(jint, destroyAh)(JNI_ARGS, jlong ah) {
    return status(ibv_destroy_ah(pointer(ah)));
}

VERBS(jlong, createCq)(JNI_ARGS, jlong context, jint entries, jlong channel) {
    return handle_or_errno(ibv_create_cq(pointer(context), entries, NULL, pointer(channel), 0));
}

VERBS(jint, destroyCq)(JNI_ARGS, jlong cq) {
    return status(ibv_destroy_cq(pointer(cq)));
}

VERBS(jlong, createQp)
(JNI_ARGS, jlong pd, jboolean reliable, jlong send_cq, jlong receive_cq, jint sends, jint receives, jint inline_bytes) {
    struct ibv_qp_init_attr attributes = {.qp_type = reliable ? IBV_QPT_RC : IBV_QPT_UD,
                                          .send_cq = pointer(send_cq),
                                          .recv_cq = pointer(receive_cq),
                                          .cap = {.max_send_wr = sends,
                                                  .max_recv_wr = receives,
                                                  .max_send_sge = 1,
                                                  .max_recv_sge = 1,
                                                  .max_inline_data = inline_bytes}};
    return handle_or_errno(ibv_create_qp(pointer(pd), &attributes));
}

VERBS(jint, qpNumber)(JNI_ARGS, jlong qp) {
    return ((struct ibv_qp *)pointer(qp))->qp_num;
}

VERBS(jint, destroyQp)(JNI_ARGS, jlong qp) {
    return status(ibv_destroy_qp(pointer(qp)));
}

VERBS(jint, toError)(JNI_ARGS, jlong qp) {
    return modify(qp, (struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, 0);
}

VERBS(jint, toReset)(JNI_ARGS, jlong qp) {
    return modify(qp, (struct ibv_qp_attr){.qp_state = IBV_QPS_RESET}, 0);
}

VERBS(jint, udToReady)(JNI_ARGS, jlong qp, jint port, jint pkey_index) {
    struct ibv_qp_attr init = {
        .qp_state = IBV_QPS_INIT, .port_num = port, .pkey_index = pkey_index, .qkey = SHIM(QUEUE_KEY)};
    jint error = modify(qp, init, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
    if (!error)
        error = modify(qp, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, 0);
    return error ? error : modify(qp, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTS}, IBV_QP_SQ_PSN);
}

VERBS(jint, rcToInit)(JNI_ARGS, jlong qp, jint port, jint pkey_index, jboolean remote_read) {
    struct ibv_qp_attr init = {.qp_state = IBV_QPS_INIT,
                               .port_num = port,
                               .pkey_index = pkey_index,
                               .qp_access_flags = remote_read ? IBV_ACCESS_REMOTE_READ : 0};
    return modify(qp, init, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
}

VERBS(jint, rcToReceive)(JNI_ARGS, jlong qp, jlongArray route, jint remote_qp, jint psn, jint mtu_bytes, jint reads) {
    struct ibv_qp_attr ready = {.qp_state = IBV_QPS_RTR,
                                .ah_attr = to_route(env, route),
                                .path_mtu = __builtin_ctz(mtu_bytes) - 7,
                                .dest_qp_num = remote_qp,
                                .rq_psn = psn,
                                .max_dest_rd_atomic = reads,
                                .min_rnr_timer = 12};
    return modify(qp, ready,
                  IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
                      IBV_QP_MIN_RNR_TIMER);
}

VERBS(jint, rcToSend)(JNI_ARGS, jlong qp, jint psn, jint reads, jint timeout, jint retries) {
    struct ibv_qp_attr ready = {
        .qp_state = IBV_QPS_RTS, .sq_psn = psn, .max_rd_atomic = reads, .timeout = timeout, .retry_cnt = retries};
    return modify(qp, ready,
                  IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY);
}
