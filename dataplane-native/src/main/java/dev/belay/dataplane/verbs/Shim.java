package dev.belay.dataplane.verbs;

import java.lang.annotation.Native;
import org.jspecify.annotations.Nullable;

/** The native methods, which {@link Device#names} loads. Each returns a negative errno on failure. */
final class Shim {
    /** The most work requests or completions in one crossing. */
    @Native
    static final int BATCH = 64;

    /** Keeps other programs' stray datagrams out; it is no secret. Keys with the top bit set are privileged. */
    @Native
    static final int QUEUE_KEY = 0x424C_5901;

    @Native
    static final int SIGNALLED = 1;

    @Native
    static final int INLINE = 2;

    @Native
    static final int READ = 4;

    @Native
    static final int REMOTE_ACCESS_ERROR = 10;

    @Native
    static final int QUEUE_OVERRUN = 0;

    @Native
    static final int QUEUE_PAIR_FATAL = 1;

    @Native
    static final int DEVICE_FATAL = 8;

    private Shim() {}

    static native long getDeviceList();

    static native void freeDeviceList(long list);

    /** Null for the entry that ends the list. */
    static native @Nullable String deviceName(long list, int index);

    static native long openDevice(long list, int index);

    static native int closeDevice(long context);

    static native int queryDevice(long context, long[] fields);

    static native int queryPort(long context, int port, long[] fields);

    static native int queryGid(long context, int port, int index, long[] fields);

    static native int nextEvent(long context, long[] fields);

    static native long allocPd(long context);

    static native int deallocPd(long pd);

    static native long regMr(long pd, long address, long bytes, boolean remoteRead);

    static native int localKey(long mr);

    static native int remoteKey(long mr);

    static native int deregMr(long mr);

    static native long createChannel(long context);

    static native int channelDescriptor(long channel);

    static native int destroyChannel(long channel);

    static native long createAh(long pd, long[] route);

    static native int destroyAh(long ah);

    static native long createCq(long context, int entries, long channel);

    static native int destroyCq(long cq);

    static native long createQp(
            long pd, boolean reliable, long sendCq, long receiveCq, int sends, int receives, int inlineBytes);

    static native int qpNumber(long qp);

    static native int destroyQp(long qp);

    static native int toError(long qp);

    static native int toReset(long qp);

    static native int udToReady(long qp, int port, int partitionKeyIndex);

    static native int rcToInit(long qp, int port, int partitionKeyIndex, boolean remoteRead);

    static native int rcToReceive(long qp, long[] route, int remoteQp, int psn, int mtuBytes, int reads);

    static native int rcToSend(long qp, int psn, int reads, int timeout, int retries);

    static native int postSend(long qp, long requests, int count);

    static native int postReceive(long qp, long requests, int count);

    static native int pollCq(long cq, long completions);

    static native int armCq(long cq);

    /** Gets and acknowledges one notification. */
    static native int takeCqEvent(long channel);

    static native String describeStatus(int status);
}
