package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.core.ReadConnection;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.verbs.CompletionQueue;
import dev.belay.dataplane.verbs.MemoryRegion;
import dev.belay.dataplane.verbs.WorkRequests;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** One port and its queues. Datagrams and reads share a completion queue, so that a poll is one crossing. */
final class Rail {
    static final int PROBE_BYTES = 8;

    final int index;
    final LocalPort port;
    final CompletionQueue queue;
    final DatagramQueue datagrams;
    final HandshakeQueue handshakes;
    final RailAddress address;

    /** The source and the destination of every probe. It only ever holds zeros. */
    final MemorySegment probe;

    final MemoryRegion probeRegion;

    /** The duty cycle's, for posting reads. */
    final WorkRequests readBatch = new WorkRequests();

    /** The connections that read over this rail, by their place in the pool. */
    final AtomicReferenceArray<@Nullable RcReader> readers;

    volatile boolean up = true;

    /** The device or the completion queue has failed for good, and completes nothing more. */
    volatile boolean dead;

    /** The completions from {@code next} up to {@code polled} are still to be handled. */
    private int next;

    private int polled;

    Rail(
            int index,
            LocalPort port,
            MemorySegment sendBuffers,
            FabricConfig config,
            Runnable wakeKeeper,
            Resources owner)
            throws IOException {
        this.index = index;
        this.port = port;
        readers = new AtomicReferenceArray<>(config.readConnections());
        // Twice what can be posted: the flushed work of a queue pair may still be here when its successor starts.
        int posted =
                DatagramQueue.SENDS + DatagramQueue.RECEIVES + config.readConnections() * (ReadConnection.DEPTH + 1);
        queue = owner.add(CompletionQueue.create(port.device, 2 * posted));
        probe = owner.add(Arena.ofShared()).allocate(PROBE_BYTES, 64);
        probeRegion = owner.add(MemoryRegion.register(port.device, probe, MemoryRegion.Access.REMOTE_READ));
        datagrams = new DatagramQueue(port, index, config.datagramLimit(), queue, sendBuffers, wakeKeeper, owner);
        handshakes = new HandshakeQueue(port, owner);
        address = new RailAddress(
                port.gid,
                port.lid(),
                port.port.mtuBytes(),
                datagrams.queuePair.number(),
                handshakes.queuePair.number());
    }

    int poll(FabricListener listener) {
        boolean fresh = next == polled;
        int count = fill();
        while (next < polled) {
            int entry = next++;
            long id = queue.id(entry);
            int kind = WorkId.kind(id);
            if (kind == WorkId.RECEIVE || kind == WorkId.SEND) {
                datagrams.onCompletion(id, queue.status(entry), queue.bytes(entry), listener);
            } else {
                RcReader reader = readers.get(WorkId.index(id));
                if (reader != null) {
                    reader.onCompletion(id, queue.status(entry));
                }
            }
        }
        return count + datagrams.afterPoll(fresh && count < CompletionQueue.BATCH);
    }

    /** Asks for a notification. Returns false if the duty cycle must not sleep on it. */
    boolean readyToSleep() {
        return dead || (queue.arm() && fill() == 0 && !datagrams.awaitsPoll());
    }

    private int fill() {
        if (next == polled && !dead) {
            next = 0;
            polled = Math.max(0, queue.poll());
        }
        return polled - next;
    }
}
