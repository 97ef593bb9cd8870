package dev.belay.dataplane.sys;

import static dev.belay.dataplane.sys.ErrnoException.check;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * A non-blocking UDP socket for one thread, which moves a batch of datagrams with each system call and allocates
 * nothing. Two reused arrays cross to C:
 *
 * <pre>
 * outgoing: | 0 IPv6 or IPv4-mapped address | 16 scope | 20 port | 24 data address | 32 bytes | 40
 * incoming: | 0 bytes | 4 bytes of each datagram, where the kernel joined several | 8
 * </pre>
 */
public final class UdpSocket implements AutoCloseable {
    /** The most datagrams that can wait for {@link #flush}. */
    public static final int SEND_QUEUE = 256;

    private static final int OUTGOING_BYTES = 40;
    private static final int INCOMING_BYTES = 8;

    /** Room for the largest joined datagram, plus a cache line so that the buffers do not share one cache set. */
    private static final int RECEIVE_STRIDE = 65_536 + 64;

    /** An address and port, as the three words that C reads. */
    public record Endpoint(long high, long low, long scopeAndPort) {
        public static Endpoint of(InetSocketAddress socket) {
            ByteBuffer words = ByteBuffer.allocate(24).order(ByteOrder.nativeOrder());
            byte[] address = socket.getAddress().getAddress();
            words.putShort(10, (short) -1).put(16 - address.length, address);
            words.putInt(16, socket.getAddress() instanceof Inet6Address v6 ? v6.getScopeId() : 0);
            words.putInt(20, socket.getPort());
            return new Endpoint(words.getLong(0), words.getLong(8), words.getLong(16));
        }

        private long copyTo(Arena arena) {
            return arena.allocateFrom(JAVA_LONG, high, low, scopeAndPort).address();
        }
    }

    private final Descriptor descriptor;
    private final InetSocketAddress local;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment outgoing = arena.allocate((long) SEND_QUEUE * OUTGOING_BYTES, 64);
    private final MemorySegment incoming = arena.allocate((long) Syscalls.UDP_RECEIVE_BATCH * INCOMING_BYTES, 64);
    private final MemorySegment buffers = arena.allocate((long) Syscalls.UDP_RECEIVE_BATCH * RECEIVE_STRIDE, 64);
    private boolean segmenting;
    private int sent;
    private int queued;

    private UdpSocket(int fd, InetSocketAddress requested) {
        descriptor = new Descriptor(fd, arena::close);
        local = new InetSocketAddress(requested.getAddress(), Syscalls.udpPort(fd));
        segmenting = Syscalls.udpCanSegment(fd);
    }

    /** Binds, and asks for kernel buffers of this size in each direction. */
    public static UdpSocket bind(InetSocketAddress local, int bufferBytes) throws IOException {
        try (Arena scratch = Arena.ofConfined()) {
            int fd = Syscalls.udpOpen(Endpoint.of(local).copyTo(scratch), bufferBytes);
            return new UdpSocket(check("bind UDP " + local, fd), local);
        }
    }

    public InetSocketAddress localAddress() {
        return local;
    }

    public int descriptor() {
        return descriptor.number();
    }

    /** The receive buffer that was granted. The kernel reports twice that, to allow for its own overhead. */
    public int receiveBufferBytes() {
        return Syscalls.udpReceiveBuffer(descriptor.number()) / 2;
    }

    /** The largest datagram that the route to a peer carries unfragmented. Safe from any thread. */
    public int payloadBytesTo(InetSocketAddress remote) throws IOException {
        try (Arena scratch = Arena.ofConfined()) {
            long from =
                    Endpoint.of(new InetSocketAddress(local.getAddress(), 0)).copyTo(scratch);
            int mtu = Syscalls.routeMtu(from, Endpoint.of(remote).copyTo(scratch));
            int headers = 8 + (remote.getAddress() instanceof Inet4Address ? 20 : 40);
            return check("route from " + local + " to " + remote, mtu) - headers;
        }
    }

    /** The place in the send queue that the next datagram takes. It returns to 0 when a flush empties the queue. */
    public int queued() {
        return queued;
    }

    /** Queues a datagram, whose bytes must stay as they are until the queue is empty. */
    public void enqueue(Endpoint to, MemorySegment memory, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, memory.byteSize());
        long at = (long) queued * OUTGOING_BYTES;
        outgoing.set(JAVA_LONG, at, to.high);
        outgoing.set(JAVA_LONG, at + 8, to.low);
        outgoing.set(JAVA_LONG, at + 16, to.scopeAndPort);
        outgoing.set(JAVA_LONG, at + 24, memory.address() + offset);
        outgoing.set(JAVA_LONG, at + 32, length);
        queued++;
    }

    /**
     * Sends until the kernel's buffer is full. A datagram that the kernel refuses for another reason, such as a
     * missing route, is lost like any other. Returns how many left the queue.
     */
    public int flush() {
        int before = sent;
        while (sent < queued) {
            int result = send(queued - sent, segmenting);
            if (result == -ErrnoException.EAGAIN) {
                return sent - before;
            }
            if (result < 0 && segmenting) {
                // EIO: the device cannot checksum segments. Otherwise the route may have shrunk, and only a datagram
                // sent by itself is fragmented.
                segmenting = result != -ErrnoException.EIO;
                send(1, false);
            }
            sent += Math.max(1, result);
        }
        int done = sent - before;
        sent = 0;
        queued = 0;
        return done;
    }

    private int send(int count, boolean segment) {
        return Syscalls.udpSend(openDescriptor(), outgoing.address() + (long) sent * OUTGOING_BYTES, count, segment);
    }

    /** Fills receive buffers with what has arrived, and returns how many. Each holds one or more datagrams. */
    public int receive() {
        return Math.max(
                0, Syscalls.udpReceive(openDescriptor(), buffers.address(), RECEIVE_STRIDE, incoming.address()));
    }

    public MemorySegment receiveBuffers() {
        return buffers;
    }

    public long receivedOffset(int buffer) {
        return (long) buffer * RECEIVE_STRIDE;
    }

    public int receivedBytes(int buffer) {
        return incoming.get(JAVA_INT, (long) buffer * INCOMING_BYTES);
    }

    /** The size of each datagram in a buffer. The last may be shorter. */
    public int receivedDatagramBytes(int buffer) {
        return incoming.get(JAVA_INT, (long) buffer * INCOMING_BYTES + 4);
    }

    private int openDescriptor() {
        if (descriptor.isClosed()) {
            throw new IllegalStateException("The UDP socket on " + local + " is closed");
        }
        return descriptor.number();
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
