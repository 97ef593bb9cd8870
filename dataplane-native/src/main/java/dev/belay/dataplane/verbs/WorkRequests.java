package dev.belay.dataplane.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A reused batch of work requests, all for a send queue or all for a receive queue, for one thread at a time.
 *
 * <pre>
 * | 0 id | 8 address | 16 length | 20 local key | 24 handle or remote address | 32 queue pair or remote key | 36 flags | 40
 * </pre>
 */
public final class WorkRequests {
    private static final long ENTRY_BYTES = 40;
    private static final long FLAGS = 36;

    private final MemorySegment entries = Arena.ofAuto().allocate(Shim.BATCH * ENTRY_BYTES, 64);
    private int size;

    public int size() {
        return size;
    }

    public boolean isFull() {
        return size == Shim.BATCH;
    }

    public void clear() {
        size = 0;
    }

    public void addReceive(long id, long address, int length, int localKey) {
        add(id, address, length, localKey);
    }

    /** Adds an unsignalled send. An inline one is copied as it is posted, which saves the NIC a trip to memory. */
    public void addSend(
            long id, long address, int length, int localKey, AddressHandle to, int queuePair, boolean inline) {
        aim(add(id, address, length, localKey), to.handle, queuePair, inline ? Shim.INLINE : 0);
    }

    /** Adds a signalled read. */
    public void addRead(long id, long address, int length, int localKey, long remoteAddress, int remoteKey) {
        aim(add(id, address, length, localKey), remoteAddress, remoteKey, Shim.READ | Shim.SIGNALLED);
    }

    private long add(long id, long address, int length, int localKey) {
        long at = size * ENTRY_BYTES;
        entries.set(JAVA_LONG, at, id);
        entries.set(JAVA_LONG, at + 8, address);
        entries.set(JAVA_INT, at + 16, length);
        entries.set(JAVA_INT, at + 20, localKey);
        size++;
        return at;
    }

    private void aim(long at, long target, int remote, int flags) {
        entries.set(JAVA_LONG, at + 24, target);
        entries.set(JAVA_INT, at + 32, remote);
        entries.set(JAVA_INT, at + FLAGS, flags);
    }

    /**
     * Posts and clears the batch. The last request is signalled, and its completion frees the places of all.
     *
     * @return 0, or a negative errno. The requests ahead of a refused one stay posted, so reset the queue pair then.
     */
    public int postSends(QueuePair queuePair) {
        int count = size;
        size = 0;
        if (count == 0) {
            return 0;
        }
        long last = (count - 1) * ENTRY_BYTES + FLAGS;
        entries.set(JAVA_INT, last, entries.get(JAVA_INT, last) | Shim.SIGNALLED);
        return Shim.postSend(queuePair.handle, entries.address(), count);
    }

    /** Posts and clears the batch, with the same result as {@link #postSends}. */
    public int postReceives(QueuePair queuePair) {
        int count = size;
        size = 0;
        return count == 0 ? 0 : Shim.postReceive(queuePair.handle, entries.address(), count);
    }
}
