package dev.belay.dataplane.sys;

import static dev.belay.dataplane.sys.ErrnoException.check;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A blocking Unix stream socket that can carry descriptors. One thread may read while another writes. Calls block in
 * native code, so use platform threads; {@link #shutdown} wakes them, and an interrupt does not.
 */
public final class UnixConnection implements AutoCloseable {
    private final Descriptor descriptor;
    private final int peerPid;

    private UnixConnection(int fd, int peerPid) {
        descriptor = new Descriptor(fd);
        this.peerPid = peerPid;
    }

    public static UnixConnection connect(Path path) throws IOException {
        return own(open(path, false));
    }

    static UnixConnection own(int fd) throws IOException {
        int pid = Syscalls.peerPid(fd);
        if (pid < 0) {
            Syscalls.close(fd);
        }
        return new UnixConnection(fd, check("getsockopt(SO_PEERCRED)", pid));
    }

    static int open(Path path, boolean listening) throws IOException {
        Path absolute = path.toAbsolutePath();
        Path directory = absolute.getParent();
        if (directory == null) {
            throw new IOException(path + " cannot be the path of a socket");
        }
        try (Arena scratch = Arena.ofConfined()) {
            long parent = scratch.allocateFrom(directory.toString()).address();
            long name = scratch.allocateFrom(absolute.getFileName().toString()).address();
            return check((listening ? "bind " : "connect ") + path, Syscalls.unixOpen(parent, name, listening));
        }
    }

    /** Fills a direct buffer, discarding any descriptors. Returns false if the stream ends first, even part-way. */
    public boolean readFully(ByteBuffer buffer) throws IOException {
        return read(buffer, null);
    }

    /** As {@link #readFully(ByteBuffer)}, but hands over the descriptors that arrive, which the caller then owns. */
    public boolean readFully(ByteBuffer buffer, IntConsumer descriptors) throws IOException {
        return read(buffer, descriptors);
    }

    private boolean read(ByteBuffer buffer, @Nullable IntConsumer descriptors) throws IOException {
        if (buffer.isReadOnly()) {
            throw new IllegalArgumentException("The buffer is read-only");
        }
        int fd = descriptor.acquire();
        try {
            while (buffer.hasRemaining()) {
                int received = descriptors == null
                        ? Syscalls.unixReceive(fd, address(buffer), buffer.remaining(), null)
                        : receive(fd, buffer, descriptors);
                // A reset is how the stream ends when the peer left bytes of ours unread.
                if (received == 0 || received == -ErrnoException.ECONNRESET) {
                    return false;
                }
                buffer.position(buffer.position() + check("recvmsg", received));
            }
            return true;
        } finally {
            descriptor.release();
            Reference.reachabilityFence(buffer);
        }
    }

    private static int receive(int fd, ByteBuffer buffer, IntConsumer descriptors) {
        int[] arrived = new int[Syscalls.MAX_DESCRIPTORS];
        Arrays.fill(arrived, -1);
        int received = Syscalls.unixReceive(fd, address(buffer), buffer.remaining(), arrived);
        Arrays.stream(arrived).filter(number -> number >= 0).forEach(descriptors);
        return received;
    }

    /**
     * Writes all of a direct buffer. Up to 64 descriptors travel with its first byte.
     *
     * @throws SocketTimeoutException if the peer takes nothing for the {@link #sendTimeout}; part may have been sent
     */
    public void write(ByteBuffer buffer, int... descriptors) throws IOException {
        if (descriptors.length > (buffer.hasRemaining() ? Syscalls.MAX_DESCRIPTORS : 0)) {
            throw new IllegalArgumentException(
                    "Cannot send " + descriptors.length + " descriptors with " + buffer.remaining() + " bytes");
        }
        int fd = descriptor.acquire();
        try {
            for (int count = descriptors.length; buffer.hasRemaining(); count = 0) {
                int sent = Syscalls.unixSend(fd, address(buffer), buffer.remaining(), descriptors, count);
                if (sent == -ErrnoException.EAGAIN) {
                    throw new SocketTimeoutException("sendmsg: process " + peerPid + " is not reading");
                }
                buffer.position(buffer.position() + check("sendmsg", sent));
            }
        } finally {
            descriptor.release();
            Reference.reachabilityFence(buffer);
        }
    }

    /** Bounds how long a write may wait for room. Zero, the default, is for ever. */
    public void sendTimeout(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("The send timeout is negative: " + timeout);
        }
        if (descriptor.tryAcquire()) {
            long micros = timeout.isZero() ? 0 : Math.max(1, TimeUnit.MICROSECONDS.convert(timeout));
            Syscalls.sendTimeout(descriptor.number(), micros);
            descriptor.release();
        }
    }

    /** The process that connected; 0 if it is outside this process's PID namespace. */
    public int peerPid() {
        return peerPid;
    }

    /** Ends both directions, from any thread: a blocked read returns false, and a blocked write throws. */
    public void shutdown() {
        descriptor.shutdown();
    }

    @Override
    public void close() {
        descriptor.closeSocket();
    }

    private static long address(ByteBuffer buffer) {
        MemorySegment memory = MemorySegment.ofBuffer(buffer);
        if (!memory.isNative() || !memory.scope().isAlive()) {
            throw new IllegalArgumentException("The buffer must be direct, and not freed");
        }
        return memory.address();
    }
}
