package dev.belay.dataplane.verbs;

import static dev.belay.dataplane.sys.ErrnoException.check;

import java.io.IOException;

/** A UD or RC queue pair. Post to it through {@link WorkRequests}; everything here may block. */
public final class QueuePair extends Resource {
    /** Every received datagram is preceded by this much, whether or not it had a global route header. */
    public static final int ROUTE_HEADER_BYTES = 40;

    /** Verbs cannot be asked how much a device sends inline, only refuse too much. */
    private static final int[] INLINE_SIZES = {188, 60, 0};

    /** 4.096 µs times two to this power: 134 ms. */
    private static final int ACKNOWLEDGE_TIMEOUT = 15;

    /** Soft-RoCE takes 7 to mean for ever. */
    private static final int RETRIES = 6;

    private final int inlineBytes;
    private final int number;

    private QueuePair(Device device, long handleOrErrno, int inlineBytes) throws IOException {
        super("ibv_create_qp on " + device, handleOrErrno);
        this.inlineBytes = inlineBytes;
        number = Shim.qpNumber(handle);
    }

    /** Makes a UD queue pair, which {@link #restartDatagrams} starts. */
    public static QueuePair datagram(
            Device device, CompletionQueue sendQueue, int sends, CompletionQueue receiveQueue, int receives)
            throws IOException {
        for (int attempt = 0; ; attempt++) {
            int inline = INLINE_SIZES[attempt];
            long made =
                    Shim.createQp(device.domain, false, sendQueue.handle, receiveQueue.handle, sends, receives, inline);
            try {
                return new QueuePair(device, made, inline);
            } catch (IOException e) {
                if (inline == 0) {
                    throw e;
                }
            }
        }
    }

    /** Makes an RC queue pair, with room for this many reads. */
    public static QueuePair reliable(Device device, CompletionQueue queue, int reads) throws IOException {
        return new QueuePair(device, Shim.createQp(device.domain, true, queue.handle, queue.handle, reads, 1, 0), 0);
    }

    public int number() {
        return number;
    }

    public int inlineBytes() {
        return inlineBytes;
    }

    /**
     * Brings a UD queue pair from any state to ready, with nothing posted and its number unchanged. Completions of
     * earlier work may still be in the queues.
     */
    public void restartDatagrams(int port, int partitionKeyIndex) throws IOException {
        check("ibv_modify_qp to RESET", Shim.toReset(handle));
        check("ibv_modify_qp of UD to RTS", Shim.udToReady(handle, port, partitionKeyIndex));
    }

    /** Connects an RC queue pair as the end that serves reads, and can do nothing else. */
    public void connectAsHolder(Route route, int partitionKeyIndex, Connection connection) throws IOException {
        connect(route, partitionKeyIndex, connection, true);
    }

    /** Connects an RC queue pair as the end that reads, and serves nothing. */
    public void connectAsPuller(Route route, int partitionKeyIndex, Connection connection) throws IOException {
        connect(route, partitionKeyIndex, connection, false);
        check(
                "ibv_modify_qp to RTS",
                Shim.rcToSend(handle, connection.sequence, connection.reads, ACKNOWLEDGE_TIMEOUT, RETRIES));
    }

    private void connect(Route route, int partitionKeyIndex, Connection connection, boolean holder) throws IOException {
        check("ibv_modify_qp to INIT", Shim.rcToInit(handle, route.port(), partitionKeyIndex, holder));
        check(
                "ibv_modify_qp to RTR with " + route.gid(),
                Shim.rcToReceive(
                        handle,
                        route.toArray(),
                        connection.queuePair,
                        connection.sequence,
                        connection.mtuBytes,
                        holder ? connection.reads : 0));
    }

    /** Stops the queue pair first. Once this returns, the device neither reads nor writes memory for it. */
    @Override
    void destroy() throws IOException {
        Shim.toError(handle);
        check("ibv_destroy_qp", Shim.destroyQp(handle));
    }

    /**
     * The terms of an RC connection.
     *
     * @param queuePair the number of the other end
     * @param sequence the first packet sequence number, of 24 bits
     * @param mtuBytes a power of two from 256 to 4,096
     * @param reads the most reads in flight
     */
    public record Connection(int queuePair, int sequence, int mtuBytes, int reads) {}
}
