package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.sys.ErrnoException;
import dev.belay.dataplane.verbs.AddressHandle;
import dev.belay.dataplane.verbs.CompletionQueue;
import dev.belay.dataplane.verbs.MemoryRegion;
import dev.belay.dataplane.verbs.QueuePair;
import dev.belay.dataplane.verbs.WorkRequests;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A rail's second, small UD queue pair. Handshakes travel here, so that the duty cycle has no part in them. */
final class HandshakeQueue {
    private static final int RECEIVES = 2 * CompletionQueue.BATCH;
    private static final long SEND_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long SEND_POLL_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    final QueuePair queuePair;

    /** Also serves the queue pairs that never complete anything. */
    final CompletionQueue sent;

    private final CompletionQueue received;
    private final LocalPort port;
    private final ReceiveBuffers receives;
    private final MemorySegment sendBuffer;
    private final int sendKey;
    private final WorkRequests batch = new WorkRequests();
    private volatile boolean broken;

    HandshakeQueue(LocalPort port, Resources owner) throws IOException {
        this.port = port;
        sent = owner.add(CompletionQueue.create(port.device, 16));
        received = owner.add(CompletionQueue.create(port.device, 2 * RECEIVES));
        receives = new ReceiveBuffers(port.device, RECEIVES, owner);
        sendBuffer = owner.add(Arena.ofShared()).allocate(Handshake.BYTES, 64);
        sendKey = owner.add(MemoryRegion.register(port.device, sendBuffer, MemoryRegion.Access.LOCAL))
                .localKey();
        queuePair = owner.add(QueuePair.datagram(port.device, sent, 1, received, RECEIVES));
        restart();
    }

    /** Readable when {@link #receive} has something to do. */
    int descriptor() {
        return received.descriptor();
    }

    /** Sends, and waits until the address handle is no longer needed. The message may be lost all the same. */
    synchronized void send(Handshake message, AddressHandle to, RailAddress remote) throws IOException {
        mendIfBroken();
        message.writeTo(sendBuffer.asByteBuffer());
        batch.addSend(0, sendBuffer.address(), Handshake.BYTES, sendKey, to, remote.handshakeQueuePair(), false);
        if (batch.postSends(queuePair) != 0 || !awaitSent()) {
            restart();
        }
    }

    private boolean awaitSent() {
        long start = System.nanoTime();
        int count = sent.poll();
        while (count == 0 && System.nanoTime() - start < SEND_TIMEOUT_NANOS) {
            LockSupport.parkNanos(SEND_POLL_NANOS);
            count = sent.poll();
        }
        return count > 0 && sent.status(0) == CompletionQueue.SUCCESS;
    }

    /** Takes the well-formed messages that have arrived. */
    synchronized List<Handshake> receive() {
        received.acknowledge();
        if (!received.arm()) {
            broken = true;
        }
        List<Handshake> messages = new ArrayList<>();
        for (int count = received.poll(); count > 0; count = received.poll()) {
            for (int i = 0; i < count && !broken; i++) {
                broken = received.status(i) != CompletionQueue.SUCCESS
                        || take(WorkId.index(received.id(i)), received.bytes(i), messages) != 0;
            }
        }
        return messages;
    }

    private int take(int index, int bytes, List<Handshake> messages) {
        int length = Math.max(0, bytes - QueuePair.ROUTE_HEADER_BYTES);
        Handshake message = Handshake.readFrom(
                receives.memory.asSlice(receives.datagramOffset(index), length).asByteBuffer());
        if (message != null) {
            messages.add(message);
        }
        return receives.recycle(queuePair, 0, index);
    }

    boolean isBroken() {
        return broken;
    }

    synchronized void markBroken() {
        broken = true;
    }

    synchronized void mendIfBroken() throws IOException {
        if (broken) {
            restart();
        }
    }

    private void restart() throws IOException {
        broken = true;
        port.restart(queuePair);
        for (CompletionQueue queue : List.of(sent, received)) {
            for (int stale = queue.poll(); stale > 0; ) {
                stale = queue.poll();
            }
        }
        boolean armed = received.arm();
        ErrnoException.check("ibv_post_recv on " + port, receives.postAll(queuePair, 0));
        broken = !armed;
    }
}
