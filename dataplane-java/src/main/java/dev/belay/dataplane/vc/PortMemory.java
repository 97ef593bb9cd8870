package dev.belay.dataplane.vc;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.belay.dataplane.sys.EventFd;
import dev.belay.dataplane.sys.Futex;
import dev.belay.dataplane.sys.SparseFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.BitSet;
import java.util.function.IntConsumer;

/**
 * The memory that a rank shares with its agent, as drawn in {@code port_layout.h}. The rank can write all of it, so
 * the agent keeps its own copy of whatever it relies on, and checks what it reads.
 */
final class PortMemory {
    static final int RECORD_HEADER = 4;
    static final int RECORD_LARGE = 0x8000_0000;
    static final long LANE_BYTES = 1L << 30;
    static final long LANE_OFFSET_MASK = (1L << 31) - 1;
    static final long SAVED_LIMIT = 1L << 40;

    private static final int VERSION = 1;
    private static final long PAGE = 1 << 16;

    // struct port_header
    private static final long CLOSED = 12;
    private static final long OFFSETS = 16;
    private static final long DOORBELL = 64;
    private static final long AGENT_ASLEEP = 128;
    private static final long RANK_ASLEEP = 192;
    private static final long SOURCE_COUNT = 256;
    private static final long DIRTY = 320;

    // struct port_control
    private static final long SENT = 0;
    private static final long LANE_SENT = 8;
    private static final long CREDIT = 64;
    private static final long SEND_ERROR = 72;
    private static final long INHERITED = 80;
    private static final long CONSUMED = 128;
    private static final long SAVED_CONSUMED = 136;
    private static final long ARRIVED = 192;
    private static final long LANE_ARRIVED = 200;
    private static final long SAVED_AT = 208;
    private static final long SAVED_BYTES = 216;
    private static final long RECEIVE_ERROR = 224;
    private static final long CONTROL_BYTES = 256;

    private static final VarHandle INT = JAVA_INT.varHandle();
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    final int ranks;
    final int ringBytes;
    final SparseFile file;
    final EventFd bell;

    private final Arena arena = Arena.ofShared();
    private final MemorySegment memory;
    private final int dirtyWords;
    private final long sourcesAt;
    private final long controlsAt;
    private final long ringsAt;
    private final long lanesAt;
    private final BitSet listed = new BitSet();
    private boolean freed;

    PortMemory(int ranks, int ringBytes) throws IOException {
        this.ranks = ranks;
        this.ringBytes = ringBytes;
        dirtyWords = Math.ceilDiv(ranks, Long.SIZE);
        sourcesAt = DIRTY + Math.ceilDiv(dirtyWords, 8) * 64L;
        controlsAt = Math.ceilDiv(sourcesAt + (long) ranks * Integer.BYTES, CONTROL_BYTES) * CONTROL_BYTES;
        ringsAt = Math.ceilDiv(controlsAt + ranks * CONTROL_BYTES, PAGE) * PAGE;
        lanesAt = Math.ceilDiv(ringsAt + 2L * ranks * ringBytes, PAGE) * PAGE;
        file = new SparseFile("belay-port", savedAt() + SAVED_LIMIT);
        try {
            memory = file.map(0, lanesAt, arena);
            bell = EventFd.create();
        } catch (IOException e) {
            arena.close();
            file.close();
            throw e;
        }
        MemorySegment.copy(new int[] {VERSION, ranks, ringBytes}, 0, memory, JAVA_INT, 0, 3);
        long[] offsets = {DIRTY, sourcesAt, controlsAt, ringsAt, lanesAt};
        MemorySegment.copy(offsets, 0, memory, JAVA_LONG, OFFSETS, offsets.length);
    }

    boolean isRung() {
        return (long) LONG.getVolatile(memory, DOORBELL) != 0;
    }

    /** Clears the doorbell and names each peer whose positions may have moved. A rank can name one that is none. */
    void answerDoorbell(IntConsumer peers) {
        for (long rung = (long) LONG.getAndSet(memory, DOORBELL, 0L); rung != 0; rung &= rung - 1) {
            for (int word = Long.numberOfTrailingZeros(rung); word < dirtyWords; word += Long.SIZE) {
                long bits = (long) LONG.getAndSet(memory, DIRTY + (long) word * Long.BYTES, 0L);
                for (; bits != 0; bits &= bits - 1) {
                    peers.accept(word * Long.SIZE + Long.numberOfTrailingZeros(bits));
                }
            }
        }
    }

    /** Asks the rank to signal the bell with its next doorbell. */
    void announceSleep() {
        INT.setVolatile(memory, AGENT_ASLEEP, 1);
    }

    /** The fence pairs with the rank's: either it sees what was published, or we see that it sleeps. */
    void wakeRank() {
        VarHandle.fullFence();
        if ((int) INT.getVolatile(memory, RANK_ASLEEP) != 0) {
            INT.setVolatile(memory, RANK_ASLEEP, 0);
            Futex.wake(memory, RANK_ASLEEP);
        }
    }

    void markClosed() {
        INT.setVolatile(memory, CLOSED, 1);
    }

    /** Adds a peer to those that a receive from any rank looks at. */
    void listSource(int peer) {
        if (!listed.get(peer)) {
            int count = listed.cardinality();
            listed.set(peer);
            memory.set(JAVA_INT, sourcesAt + (long) count * Integer.BYTES, peer);
            INT.setRelease(memory, SOURCE_COUNT, count + 1);
        }
    }

    long sent(int peer) {
        return read(peer, SENT);
    }

    long laneSent(int peer) {
        return read(peer, LANE_SENT);
    }

    long consumed(int peer) {
        return read(peer, CONSUMED);
    }

    long savedConsumed(int peer) {
        return read(peer, SAVED_CONSUMED);
    }

    /** Before the rank uses the port: its VC to this peer goes on from where another process left it. */
    void inheritOutbound(int peer, long sent, long laneSent) {
        publish(peer, SENT, sent);
        publish(peer, LANE_SENT, laneSent);
        publish(peer, INHERITED, sent);
        credit(peer, leastCredit(sent));
    }

    /** The same for its VC from this peer. */
    void inheritInbound(int peer, long position) {
        publish(peer, CONSUMED, position);
        arrived(peer, position);
    }

    /** What a receiver must have consumed, if this much was sent. */
    long leastCredit(long sent) {
        return Math.max(0, sent - ringBytes);
    }

    void credit(int peer, long position) {
        publish(peer, CREDIT, position);
    }

    void arrived(int peer, long position) {
        publish(peer, ARRIVED, position);
    }

    void laneArrived(int peer, long position) {
        publish(peer, LANE_ARRIVED, position);
    }

    void saved(int peer, long at, long bytes) {
        publish(peer, SAVED_AT, at);
        publish(peer, SAVED_BYTES, bytes);
    }

    void sendError(int peer, VcError error) {
        INT.setRelease(memory, control(peer) + SEND_ERROR, error.code);
    }

    void receiveError(int peer, VcError error) {
        INT.setRelease(memory, control(peer) + RECEIVE_ERROR, error.code);
    }

    MemorySegment ring(int peer, boolean inbound) {
        return memory.asSlice(ringsAt + (2L * peer + (inbound ? 1 : 0)) * ringBytes, ringBytes);
    }

    /** An offset into {@link #file}. */
    long laneAt(int peer, boolean inbound) {
        return lanesAt + (2L * peer + (inbound ? 1 : 0)) * LANE_BYTES;
    }

    /** An offset into {@link #file}. */
    long savedAt() {
        return laneAt(ranks, false);
    }

    synchronized void free() {
        if (!freed) {
            freed = true;
            arena.close();
            bell.close();
            file.close();
        }
    }

    private long control(int peer) {
        return controlsAt + peer * CONTROL_BYTES;
    }

    private long read(int peer, long field) {
        return (long) LONG.getAcquire(memory, control(peer) + field);
    }

    private void publish(int peer, long field, long value) {
        LONG.setRelease(memory, control(peer) + field, value);
    }
}
