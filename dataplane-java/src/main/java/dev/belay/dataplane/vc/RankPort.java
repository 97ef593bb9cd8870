package dev.belay.dataplane.vc;

import dev.belay.dataplane.cycle.Scheduler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;

/**
 * The VCs of one rank in one incarnation. Any thread may call any method, and only {@link #start} blocks.
 *
 * <p>A cut is named by any number but zero, the same on all ranks and never used again. A rank never consumes, before
 * its own capture of a cut, a message that was sent after the sender's.
 */
public final class RankPort implements AutoCloseable {
    private static final int STARTED = 1;
    private static final int STARTING = 2;
    private static final int CLOSED = 4;

    private final Port port;
    private final Scheduler scheduler;
    private final AtomicInteger state = new AtomicInteger();

    RankPort(Port port) {
        this.port = port;
        scheduler = port.router.scheduler;
    }

    /** For the rank's {@code port_open}. They stay this port's own, and are valid until it is closed. */
    public int[] descriptors() {
        return new int[] {port.memory.file.descriptor(), port.memory.bell.descriptor()};
    }

    /**
     * The listener is told the peer of each VC that fails from now on. The rank itself finds out only if it names that
     * peer, so one that waits for a message from anyone would wait for ever.
     */
    public void onFault(IntConsumer listener) {
        scheduler.post(() -> port.faultListener = listener);
    }

    /**
     * Call it once, before the rank uses the port. The saved messages are delivered first, and VCs stay paused until
     * they are in place.
     *
     * @param saved empty, or what {@link #collect} gave for the restored checkpoint; used only during the call
     * @throws IllegalArgumentException if the saved messages are damaged or of an unknown version
     */
    public void start(MemorySegment saved) {
        start(saved, Standing.NEW);
    }

    /** The same for a rank that takes over from another process of this incarnation. */
    public void start(MemorySegment saved, Standing standing) {
        int before = state.getAndUpdate(bits -> bits == 0 ? STARTED | STARTING : bits);
        if ((before & STARTED) != 0) {
            throw new IllegalStateException("The port of rank " + port.rank + " was started before");
        }
        if (before == CLOSED) {
            return;
        }
        try {
            restore(saved, standing);
        } finally {
            // A close that came meanwhile left the memory alone.
            if ((state.updateAndGet(bits -> bits & ~STARTING) & CLOSED) != 0) {
                scheduler.post(port::close);
            }
        }
    }

    private void restore(MemorySegment saved, Standing standing) {
        PortMemory memory = port.memory;
        Map<Integer, SavedMessages.Range> ranges = SavedMessages.index(saved, memory.ranks);
        if (!ranges.isEmpty()) {
            try (Arena scratch = Arena.ofConfined()) {
                memory.file.map(memory.savedAt(), saved.byteSize(), scratch).copyFrom(saved);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot restore the messages to rank " + port.rank, e);
            }
        }
        // The duty cycle lists no source before the start, so this thread may.
        ranges.forEach((source, range) -> {
            memory.saved(source, memory.savedAt() + range.at(), range.bytes());
            memory.listSource(source);
        });

        Tally own = standing.own();
        own.sent()
                .forEach((peer, sent) ->
                        memory.inheritOutbound(peer, sent, own.lanes().getOrDefault(peer, 0L)));
        standing.received().forEach(memory::inheritInbound);
        scheduler.post(() -> port.start(ranges, standing));
    }

    /**
     * Sends markers, pauses the VCs, answers markers with unpause, and starts to record for {@link #collect}. It waits
     * on no peer. The rank must be held in a safe point until it completes. It fails if 16 cuts are open, or if this one
     * was already captured or released.
     */
    public CompletableFuture<Tally> capture(long cut) {
        if (cut == 0) {
            throw new IllegalArgumentException("A cut cannot be named 0");
        }
        CompletableFuture<Tally> result = new CompletableFuture<>();
        scheduler.post(() -> port.capture(cut, result));
        return result;
    }

    /**
     * Gathers the messages that this rank had not consumed at its capture, whatever it or its senders do meanwhile. It
     * ends at the release at the latest. The result is the caller's to keep.
     *
     * @param sentBySource from the senders' tallies; it must name every source that had sent more than was consumed
     */
    public CompletableFuture<MemorySegment> collect(long cut, Map<Integer, Long> sentBySource) {
        Map<Integer, Long> sent = new TreeMap<>(sentBySource);
        CompletableFuture<MemorySegment> result = new CompletableFuture<>();
        scheduler.post(() -> port.collect(cut, sent, result));
        return result;
    }

    /** The cut is over, complete or failed, whether or not this rank or its peers captured it. */
    public void release(long cut) {
        scheduler.post(() -> port.release(cut));
    }

    /** Closes it for a rank that has moved, and has done nothing since the cut that its next process starts from. */
    public void handOver() {
        if ((state.getAndUpdate(bits -> bits | CLOSED) & CLOSED) == 0) {
            scheduler.post(port::handOver);
        }
    }

    /** What the rank has sent is still delivered, for up to the linger time. */
    @Override
    public void close() {
        if ((state.getAndUpdate(bits -> bits | CLOSED) & (STARTING | CLOSED)) == 0) {
            scheduler.post(port::close);
        }
    }
}
