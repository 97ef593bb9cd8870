package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.verbs.AddressHandle;
import dev.belay.dataplane.verbs.QueuePair;
import dev.belay.dataplane.verbs.QueuePair.Connection;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The holder's ends of RC connections, up to a cap. A request that cannot be served now is ignored, since the puller
 * repeats it. The device does the reads unseen, so the connection that makes room is the oldest, not the idlest.
 */
final class Responders implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Responders.class);
    private static final long MIN_TENURE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Place(VerbsPeer peer, int index) {}

    private static final class Responder {
        final long attempt;
        final long since = System.nanoTime();
        final Resources resources = new Resources();

        /** A worker has it, and nobody else may touch the fields below or close it. */
        boolean busy;

        @Nullable
        Handshake answer;

        @Nullable
        AddressHandle handle;

        Responder(long attempt) {
            this.attempt = attempt;
        }
    }

    /** Oldest first. */
    private final Map<Place, Responder> responders = new LinkedHashMap<>();

    private final int limit;
    private final Executor workers;

    Responders(int limit, Executor workers) {
        this.limit = limit;
        this.workers = workers;
    }

    synchronized void onRequest(Rail rail, VerbsPeer peer, Handshake request, Credentials credentials) {
        var place = new Place(peer, request.place());
        Responder old = responders.get(place);
        if (peer.isDropped() || (old != null && (old.busy || old.attempt > request.attempt()))) {
            return;
        }
        boolean repeat = old != null && old.attempt == request.attempt();
        Responder responder = old != null && repeat ? old : new Responder(request.attempt());
        if (!repeat) {
            remove(place);
            if (responders.size() >= limit && !evict()) {
                return;
            }
            responders.put(place, responder);
        }
        responder.busy = true;
        workers.execute(() -> answer(rail, place, responder, request, credentials));
    }

    private void answer(Rail rail, Place place, Responder responder, Handshake request, Credentials credentials) {
        boolean answered = false;
        try {
            AddressHandle handle = responder.handle;
            Handshake answer = responder.answer;
            if (handle == null || answer == null) {
                handle = responder.handle = responder.resources.add(place.peer.newHandle(rail));
                answer = responder.answer = accept(rail, handle, request, credentials, responder.resources);
            }
            rail.handshakes.send(answer, handle, place.peer.addresses.get(rail.index));
            answered = true;
        } catch (IOException e) {
            log.warn("Cannot serve reads to {} on {}: {}", place.peer, rail.port, e.getMessage());
        } finally {
            synchronized (this) {
                responder.busy = false;
                if (!answered) {
                    remove(place);
                }
            }
        }
    }

    private static Handshake accept(
            Rail rail, AddressHandle handle, Handshake request, Credentials credentials, Resources owner)
            throws IOException {
        Connection offer = request.terms();
        int mtuBytes = Math.min(offer.mtuBytes(), rail.address.mtuBytes());
        int reads = Math.min(offer.reads(), rail.port.device.limits().readsAsHolder());
        QueuePair queuePair = owner.add(QueuePair.reliable(rail.port.device, rail.handshakes.sent, 1));
        queuePair.connectAsHolder(
                handle.route(),
                rail.port.partitionKeyIndex,
                new Connection(offer.queuePair(), offer.sequence(), mtuBytes, reads));
        return new Handshake(
                Handshake.Kind.ACCEPT,
                credentials,
                request.place(),
                request.attempt(),
                new Connection(queuePair.number(), offer.sequence(), mtuBytes, reads),
                rail.probe.address(),
                rail.probeRegion.remoteKey());
    }

    synchronized void onClose(VerbsPeer peer, Handshake close) {
        var place = new Place(peer, close.place());
        Responder responder = responders.get(place);
        if (responder != null && !responder.busy && responder.attempt == close.attempt()) {
            remove(place);
        }
    }

    /** Destroys a dropped peer's connections. Returns true once none is left. */
    synchronized boolean revoke(VerbsPeer peer) {
        return removeAll(place -> place.peer.equals(peer));
    }

    private boolean evict() {
        long now = System.nanoTime();
        for (Map.Entry<Place, Responder> entry : responders.entrySet()) {
            if (!entry.getValue().busy && now - entry.getValue().since > MIN_TENURE_NANOS) {
                remove(entry.getKey());
                return true;
            }
        }
        return false;
    }

    private boolean removeAll(Predicate<Place> which) {
        responders.entrySet().stream()
                .filter(entry -> which.test(entry.getKey()) && !entry.getValue().busy)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::remove);
        return responders.keySet().stream().noneMatch(which);
    }

    private void remove(Place place) {
        Responder responder = responders.remove(place);
        if (responder != null) {
            responder.resources.close();
        }
    }

    /** Once the workers have ended. */
    @Override
    public synchronized void close() {
        removeAll(_ -> true);
    }
}
