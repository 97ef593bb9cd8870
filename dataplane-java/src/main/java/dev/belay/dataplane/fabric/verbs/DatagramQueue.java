package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.sys.ErrnoException;
import dev.belay.dataplane.verbs.AddressHandle;
import dev.belay.dataplane.verbs.CompletionQueue;
import dev.belay.dataplane.verbs.MemoryRegion;
import dev.belay.dataplane.verbs.QueuePair;
import dev.belay.dataplane.verbs.WorkRequests;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * A rail's UD queue pair, which carries the datagrams of all peers. After any error the duty cycle leaves it to the
 * keeper, which resets it. That keeps its number, so its address stays good; the datagrams in between are lost.
 */
final class DatagramQueue {
    static final int SENDS = 256;
    static final int RECEIVES = 4096;
    static final long SEND_STRIDE = RailAddress.MAX_MTU_BYTES + 64;

    private enum State {
        /** The duty cycle's. */
        READY,
        /** The keeper's. */
        BROKEN,
        /** Reset, and the duty cycle's again once it has polled the old completions away. */
        MENDED
    }

    final QueuePair queuePair;
    private final LocalPort port;
    private final int rail;
    private final int datagramBytes;
    private final Runnable wakeKeeper;
    private final ReceiveBuffers receives;
    private final WorkRequests batch = new WorkRequests();
    private final long sendAddress;
    private final int sendKey;

    private volatile State state = State.READY;
    private volatile boolean resetWanted;
    private int generation;

    /** A completion status, a negative errno, or 0 if the reset was asked for. */
    private int cause;

    /** Counts of sends. The buffers, places and address handles of the completed ones are free. */
    private long queued;

    private volatile long completed;

    DatagramQueue(
            LocalPort port,
            int rail,
            int datagramBytes,
            CompletionQueue queue,
            MemorySegment sendBuffers,
            Runnable wakeKeeper,
            Resources owner)
            throws IOException {
        this.port = port;
        this.rail = rail;
        this.datagramBytes = datagramBytes;
        this.wakeKeeper = wakeKeeper;
        sendAddress = sendBuffers.address();
        sendKey = owner.add(MemoryRegion.register(port.device, sendBuffers, MemoryRegion.Access.LOCAL))
                .localKey();
        receives = new ReceiveBuffers(
                port.device, Math.min(RECEIVES, port.device.limits().workRequests()), owner);
        queuePair = owner.add(QueuePair.datagram(port.device, queue, SENDS, queue, receives.count));
        port.restart(queuePair);
        ErrnoException.check("ibv_post_recv on " + port, receives.postAll(queuePair, generation));
    }

    /** The offset of the next send in this rail's buffers. */
    long claim() {
        return queued - completed == SENDS ? Fabric.NO_BUFFER : (queued % SENDS) * SEND_STRIDE;
    }

    boolean isReady() {
        return state == State.READY;
    }

    /** While ready, queues the claimed buffer. Returns the count that {@link #hasCompleted} must reach to free the handle. */
    long send(AddressHandle to, int remoteQueuePair, int length) {
        long address = sendAddress + claim();
        long id = WorkId.of(WorkId.SEND, generation, (int) ++queued);
        batch.addSend(id, address, length, sendKey, to, remoteQueuePair, length <= queuePair.inlineBytes());
        if (batch.isFull()) {
            flush();
        }
        return queued;
    }

    int flush() {
        int count = batch.size();
        breakUnlessZero(batch.postSends(queuePair));
        return count;
    }

    void onCompletion(long id, int status, int bytes, FabricListener listener) {
        if (state != State.READY || !WorkId.isOf(id, generation)) {
            return;
        }
        int index = WorkId.index(id);
        if (status != CompletionQueue.SUCCESS) {
            breakUnlessZero(status);
        } else if (WorkId.kind(id) == WorkId.SEND) {
            completed = queued - ((int) queued - index);
        } else {
            int length = bytes - QueuePair.ROUTE_HEADER_BYTES;
            try {
                if (length > 0 && length <= datagramBytes) {
                    listener.onDatagram(rail, receives.memory, receives.datagramOffset(index), length);
                }
            } finally {
                if (state == State.READY) {
                    breakUnlessZero(receives.recycle(queuePair, generation, index));
                }
            }
        }
    }

    /** Ends a poll, which may have emptied the completion queue. Returns how much work was done. */
    int afterPoll(boolean drained) {
        if (state == State.READY && resetWanted) {
            markBroken(0);
            return 1;
        }
        if (state == State.MENDED && drained) {
            state = State.READY;
            breakUnlessZero(receives.postAll(queuePair, ++generation));
            return 1;
        }
        return 0;
    }

    boolean awaitsPoll() {
        return state == State.MENDED;
    }

    private void breakUnlessZero(int result) {
        if (result != 0) {
            markBroken(result);
        }
    }

    private void markBroken(int cause) {
        this.cause = cause;
        batch.clear();
        state = State.BROKEN;
        wakeKeeper.run();
    }

    boolean hasCompleted(long sends) {
        return completed >= sends;
    }

    /** Any thread; wake the duty cycle afterwards. */
    void requestReset() {
        resetWanted = true;
    }

    boolean isBroken() {
        return state == State.BROKEN;
    }

    /** Keeper, while it is broken. */
    String cause() {
        if (cause < 0) {
            return new ErrnoException("posting", -cause).toString();
        }
        return cause == 0 ? "an event of the device" : CompletionQueue.describe(cause);
    }

    /** Keeper, while it is broken. The task runs while no send holds an address handle. */
    void mend(Runnable whileIdle) throws IOException {
        resetWanted = false;
        port.restart(queuePair);
        completed = queued;
        whileIdle.run();
        state = State.MENDED;
    }
}
