package dev.belay.dataplane.fabric;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * Unreliable datagrams and one-sided reads between agents, over one or more rails. Rail {@code i} of one agent talks
 * to rail {@code i} of another.
 *
 * <p>Methods marked <em>duty cycle</em> are for one thread only. They allocate nothing and take no lock, and only
 * {@link #sleep} blocks. All others may be called from any thread, and may block.
 *
 * <p>The connections that carry reads (RC queue pairs, or TCP) are the fabric's own business. It makes one on the
 * first read, with a handshake that it sends and repeats itself; it caps them, and replaces one that breaks. The only
 * condition is that <em>both</em> agents have {@linkplain #connect connected} to each other: an agent serves reads to
 * the peers that it has a path to, and to nobody else.
 */
public interface Fabric extends AutoCloseable {
    int MAX_RAILS = 8;

    /** No fabric sends a larger datagram. */
    int MAX_DATAGRAM_BYTES = 8192;

    /** Every fabric and path can send a datagram of this size. */
    int MIN_DATAGRAM_BYTES = 512;

    int MAX_READ_BYTES = 8 << 20;

    /** What {@link #claim} returns when the rail has no free work request. */
    long NO_BUFFER = -1;

    /** {@code verbs} or {@code sockets}. */
    String kind();

    /** One line for an operator: the kind, the rails, and why they were chosen. */
    String description();

    int rails();

    /** The largest datagram that this fabric sends or receives. A path may allow less. */
    int datagramBytes();

    /** What a peer passes to {@link #connect}: printable, not secret, and different each time a fabric is opened. */
    String address();

    /** The random secret that a peer must know to read from this agent. */
    long key();

    /**
     * Makes a path to a peer, which may be this fabric itself, and lets that peer read registered memory. It sends
     * nothing, so it does not show that the peer is alive.
     *
     * @throws IOException if the address is malformed or of another kind of fabric, or no rail has a route to it
     */
    PeerPath connect(String address, long key) throws IOException;

    /** Makes native memory a source and a destination of reads. Peers can never write to it. */
    Region register(MemorySegment memory) throws IOException;

    /** The memory that {@link #claim} returns offsets into. It is the same segment for the life of the fabric. */
    MemorySegment sendBuffers();

    /**
     * <em>Duty cycle.</em> Finds the buffer of the rail's next datagram, with room for {@link #datagramBytes()}. Only
     * {@link #send} uses it up, so a claim may be abandoned; it lapses at the next {@link #flush} or {@link #poll}.
     *
     * @return an offset into {@link #sendBuffers()}, aligned to 64 bytes, or {@link #NO_BUFFER} until a later flush or
     *     poll has freed a work request
     */
    long claim(int rail);

    /**
     * <em>Duty cycle.</em> Queues the datagram that was written at the claimed offset. It may be lost, duplicated or
     * reordered; it is lost if the rail is down or the path was dropped.
     *
     * @throws IllegalArgumentException if the length is not from 1 to {@link PeerPath#datagramBytes()}, or the path has
     *     no such rail
     */
    void send(PeerPath path, int rail, int length);

    /** <em>Duty cycle.</em> Hands queued datagrams and reads to the network, in batches. Returns how many. */
    int flush();

    /**
     * <em>Duty cycle.</em> Starts to copy from a peer's region into a local one, at the latest on the next flush.
     *
     * <p>An accepted read ends in exactly one {@link FabricListener#onRead}, and nothing writes to the destination after
     * that. Reads on one path and rail end in order, each within {@link FabricConfig#readTimeout()} of its start or of
     * the one before it. When one fails, so do those behind it.
     *
     * @param sourceAddress the peer's {@link Region#address()}, plus an offset into that region
     * @param sourceKey the peer's {@link Region#key} for this rail
     * @param length from 1 to {@link #MAX_READ_BYTES}
     * @param token given back to the listener
     * @return false if there is no room now, or the path was dropped. Whatever makes room also ends a sleep.
     */
    boolean read(
            PeerPath path,
            int rail,
            long sourceAddress,
            int sourceKey,
            Region destination,
            long destinationOffset,
            int length,
            long token);

    /**
     * <em>Duty cycle.</em> Gives up a path. Reads over it fail, and then {@link FabricListener#onDropped} tells that the
     * peer can no longer read this agent's memory. To talk to the peer again, connect again.
     */
    void drop(PeerPath path);

    /**
     * <em>Duty cycle.</em> Hands a bounded batch of events to the listener, which may call any duty cycle method but
     * this one and {@link #sleep}.
     *
     * @return how much work was done; 0 if none
     */
    int poll(FabricListener listener);

    /**
     * <em>Duty cycle.</em> Flushes, then waits until there may be something to poll, a watched descriptor is signalled,
     * {@link #wakeUp} is called or the time has passed. It may return early.
     */
    void sleep(long timeoutNanos);

    /** Ends the current sleep, or else the next one. It makes a system call only if the duty cycle is asleep. */
    void wakeUp();

    /** Lets each signal of an eventfd end the current or next sleep. It is edge-triggered: there is no need to drain. */
    void watch(int descriptor) throws IOException;

    /** Undoes {@link #watch}. Call it before closing the descriptor. */
    void unwatch(int descriptor);

    /** Closes all paths and regions; reads in flight end unreported. The duty cycle must have stopped. */
    @Override
    void close();
}
