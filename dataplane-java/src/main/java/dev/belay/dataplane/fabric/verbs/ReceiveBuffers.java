package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.verbs.Device;
import dev.belay.dataplane.verbs.MemoryRegion;
import dev.belay.dataplane.verbs.QueuePair;
import dev.belay.dataplane.verbs.WorkRequests;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The receive buffers of a UD queue pair. Each takes the largest MTU, because a datagram that overflows is an error. */
final class ReceiveBuffers {
    /** The route header ends where the second cache line starts, so that the datagram is aligned. */
    private static final int DATAGRAM_OFFSET = 64;

    private static final long STRIDE = DATAGRAM_OFFSET + RailAddress.MAX_MTU_BYTES;

    final MemorySegment memory;
    final int count;
    private final int key;
    private final WorkRequests batch = new WorkRequests();

    ReceiveBuffers(Device device, int count, Resources owner) throws IOException {
        this.count = count;
        memory = owner.add(Arena.ofShared()).allocate(count * STRIDE, 4096);
        key = owner.add(MemoryRegion.register(device, memory, MemoryRegion.Access.LOCAL))
                .localKey();
    }

    long datagramOffset(int index) {
        return index * STRIDE + DATAGRAM_OFFSET;
    }

    /** Queues a buffer to be posted again, and posts the batch if that fills it. Returns 0 or a negative errno. */
    int recycle(QueuePair queuePair, int generation, int index) {
        batch.addReceive(
                WorkId.of(WorkId.RECEIVE, generation, index),
                memory.address() + datagramOffset(index) - QueuePair.ROUTE_HEADER_BYTES,
                QueuePair.ROUTE_HEADER_BYTES + RailAddress.MAX_MTU_BYTES,
                key);
        return batch.isFull() ? batch.postReceives(queuePair) : 0;
    }

    /** Posts every buffer to a queue pair that has none. Returns 0 or a negative errno. */
    int postAll(QueuePair queuePair, int generation) {
        batch.clear();
        int result = 0;
        for (int index = 0; index < count && result == 0; index++) {
            result = recycle(queuePair, generation, index);
        }
        return result == 0 ? batch.postReceives(queuePair) : result;
    }
}
