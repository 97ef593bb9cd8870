package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.fabric.core.ReadConnection;
import dev.belay.dataplane.fabric.core.Reader;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.verbs.AddressHandle;
import dev.belay.dataplane.verbs.CompletionQueue;
import dev.belay.dataplane.verbs.QueuePair;
import dev.belay.dataplane.verbs.QueuePair.Connection;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The puller's end of an RC connection. Its own thread connects and destroys it; the duty cycle posts and polls. */
final class RcReader implements Reader {
    private static final long FIRST_REPEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long SLOWEST_REPEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final ReadConnection connection;
    private final Rail rail;
    private final VerbsPeer peer;
    private final Credentials credentials;
    private final long attempt;
    private final int generation;

    /** Its own thread's. */
    private final Resources resources = new Resources();

    private volatile @Nullable Handshake accepted;
    private volatile @Nullable QueuePair connected;

    /** The duty cycle's. */
    private boolean probed;

    private long pushed;

    RcReader(ReadConnection connection, Rail rail, Credentials credentials, long attempt) {
        this.connection = connection;
        this.rail = rail;
        this.credentials = credentials;
        this.attempt = attempt;
        peer = (VerbsPeer) connection.peer();
        generation = connection.generation();
        pushed = connection.completed();
    }

    @Override
    public void run() throws IOException {
        if (!rail.up) {
            throw new IOException(rail.port + " is down");
        }
        rail.readers.set(connection.index(), this);
        RailAddress remote = peer.addresses.get(rail.index);
        AddressHandle handle = resources.add(peer.newHandle(rail));
        QueuePair queuePair = resources.add(QueuePair.reliable(rail.port.device, rail.queue, ReadConnection.DEPTH + 1));
        var offer = new Connection(
                queuePair.number(),
                ThreadLocalRandom.current().nextInt(RailAddress.MAX_24_BITS),
                Math.min(rail.address.mtuBytes(), remote.mtuBytes()),
                Math.min(ReadConnection.DEPTH, rail.port.device.limits().readsAsPuller()));
        var request = new Handshake(Handshake.Kind.REQUEST, credentials, connection.index(), attempt, offer, 0, 0);
        resources.add(() -> rail.handshakes.send(request.toClose(), handle, remote));

        // The first read's deadline ends this loop, by failing the connection.
        for (long wait = FIRST_REPEAT_NANOS; !connection.hasFailed(); wait = Math.min(2 * wait, SLOWEST_REPEAT_NANOS)) {
            Handshake answer = accepted;
            if (answer != null) {
                queuePair.connectAsPuller(handle.route(), rail.port.partitionKeyIndex, answer.terms());
                connected = queuePair;
                connection.requestPush();
                return;
            }
            rail.handshakes.send(request, handle, remote);
            // Waiting for the send may have used up the unpark that came with the answer.
            if (accepted == null) {
                LockSupport.parkNanos(this, wait);
            }
        }
    }

    void onAccept(VerbsPeer sender, Handshake answer) {
        if (answer.attempt() == attempt && sender.isSameFabric(peer)) {
            accepted = answer;
            connection.unpark();
        }
    }

    @Override
    public int push() {
        QueuePair queuePair = connected;
        Handshake answer = accepted;
        if (queuePair == null || answer == null) {
            return 0;
        }
        if (!probed) {
            probed = true;
            // Ahead of the first read, so that a connection that does not work is not mistaken for a bad key.
            rail.readBatch.addRead(
                    WorkId.of(WorkId.PROBE, generation, connection.index()),
                    rail.probe.address(),
                    Rail.PROBE_BYTES,
                    rail.probeRegion.localKey(),
                    answer.probeAddress(),
                    answer.probeKey());
        }
        for (long end = connection.submitted(); pushed < end; pushed++) {
            ReadConnection.Read read = connection.read(pushed);
            VerbsRegion destination = (VerbsRegion) read.destination();
            rail.readBatch.addRead(
                    WorkId.of(WorkId.READ, generation, connection.index()),
                    destination.address() + read.destinationOffset,
                    read.length,
                    destination.localKey(rail.index),
                    read.sourceAddress,
                    read.sourceKey);
        }
        int count = rail.readBatch.size();
        if (rail.readBatch.postSends(queuePair) != 0) {
            connection.fail(ReadStatus.UNREACHABLE);
        }
        return count;
    }

    /** Duty cycle. */
    void onCompletion(long id, int status) {
        if (!WorkId.isOf(id, connection.generation()) || connection.hasFailed()) {
            return;
        }
        boolean isRead = WorkId.kind(id) == WorkId.READ;
        if (status != CompletionQueue.SUCCESS) {
            boolean refused = isRead && status == CompletionQueue.REMOTE_ACCESS_ERROR;
            connection.fail(refused ? ReadStatus.REFUSED : ReadStatus.UNREACHABLE);
        } else if (isRead) {
            connection.complete();
        }
    }

    @Override
    public void interrupt() {
        connection.unpark();
    }

    @Override
    public void close() {
        rail.readers.set(connection.index(), null);
        resources.close();
    }
}
