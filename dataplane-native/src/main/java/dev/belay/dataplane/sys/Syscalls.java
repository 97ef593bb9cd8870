package dev.belay.dataplane.sys;

import java.lang.annotation.Native;
import org.jspecify.annotations.Nullable;

/** The native methods. Each returns a negative errno on failure; a {@code long} that names data is its address. */
final class Syscalls {
    @Native
    static final int MAX_DESCRIPTORS = 64;

    @Native
    static final int UDP_SEND_BATCH = 128;

    @Native
    static final int UDP_RECEIVE_BATCH = 16;

    static {
        NativeLibrary.load("belay-sys");
    }

    private Syscalls() {}

    static native String strerror(int errno);

    static native int close(int fd);

    static native int duplicate(int fd);

    static native int memfdCreate(long name, long bytes);

    /** The size of a memfd, or EPERM if it could still shrink. */
    static native long sealedSize(int fd);

    static native long mmap(int fd, long offset, long bytes);

    static native int munmap(long address, long bytes);

    /** Reads all of the bytes, or fails. */
    static native int readAt(int fd, long offset, long address, long bytes);

    static native int populate(int fd, long base, long offset, long bytes);

    static native int punchHole(int fd, long offset, long bytes);

    static native int eventfd();

    static native int eventfdSignal(int fd);

    static native long eventfdDrain(int fd);

    static native int futexWake(long word);

    static native int futexWait(long word, int expected, long nanos);

    static native int epollCreate();

    static native int epollAdd(int epoll, int fd, boolean edge, int tag);

    static native int epollRemove(int epoll, int fd);

    /** The bitwise or of the tags of the ready descriptors. */
    static native int epollWait(int epoll, long nanos);

    static native int unixOpen(long directory, long file, boolean listening);

    static native int accept(int fd);

    static native int shutdown(int fd);

    static native int peerPid(int fd);

    static native int sendTimeout(int fd, long micros);

    static native int unixSend(int fd, long address, int bytes, int[] descriptors, int count);

    /** Descriptors that arrive go to the start of the array, which has room for {@link #MAX_DESCRIPTORS}. */
    static native int unixReceive(int fd, long address, int bytes, int @Nullable [] descriptors);

    static native int udpOpen(long local, int bufferBytes);

    static native int udpPort(int fd);

    static native int udpReceiveBuffer(int fd);

    static native boolean udpCanSegment(int fd);

    static native int routeMtu(long local, long remote);

    /** How many of the datagrams were sent, or why the first was not. */
    static native int udpSend(int fd, long outgoing, int count, boolean segment);

    static native int udpReceive(int fd, long buffers, int stride, long incoming);
}
