package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.AbstractFabric;
import dev.belay.dataplane.verbs.AddressHandle;
import dev.belay.dataplane.verbs.Device;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The keeper's work on one rail: it follows the port, mends the UD queue pairs, and keeps address handles good. */
final class RailKeeper {
    private static final Logger log = LoggerFactory.getLogger(RailKeeper.class);

    /** The port and the handles are checked this often even with no event, as not every driver raises them all. */
    private static final long CHECK_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** A fault that comes straight back must not keep two threads busy, nor fill the log. */
    private static final long MEND_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final long LOG_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final AbstractFabric<VerbsPeer> fabric;
    private final Rail rail;
    private final Executor workers;
    private final AtomicBoolean resolving = new AtomicBoolean();
    private long nextCheck = System.nanoTime();
    private long nextMend = nextCheck;
    private long nextLog = nextCheck;
    private @Nullable String problem;

    RailKeeper(AbstractFabric<VerbsPeer> fabric, Rail rail, Executor workers) {
        this.fabric = fabric;
        this.rail = rail;
        this.workers = workers;
    }

    /** Takes an event of the rail's device. An RC queue pair in error shows by its failed reads, and needs nothing. */
    void onEvent(Device.Event event, long now) {
        if (event.isFatalToDevice() || event.isFatalTo(rail.queue)) {
            rail.dead = true;
        } else if (event.isFatalTo(rail.datagrams.queuePair)) {
            requestReset();
        } else if (event.isFatalTo(rail.handshakes.queuePair)) {
            rail.handshakes.markBroken();
        }
        nextCheck = now;
    }

    void maintain(long now) {
        if (rail.datagrams.isBroken() && !rail.dead && now - nextMend >= 0) {
            nextMend = now + MEND_PAUSE_NANOS;
            nextCheck = now;
            mend(now);
        }
        if (now - nextCheck >= 0) {
            nextCheck = now + CHECK_NANOS;
            checkPort();
            if (rail.up) {
                checkHandles();
            }
        }
        if (rail.up && rail.handshakes.isBroken()) {
            try {
                rail.handshakes.mendIfBroken();
            } catch (IOException e) {
                log.debug("Cannot reset the handshake queue pair of {}: {}", rail.port, e.getMessage());
            }
        }
    }

    private void mend(long now) {
        String cause = rail.datagrams.cause();
        try {
            rail.datagrams.mend(this::forgetStaleHandles);
            fabric.wakeUp();
        } catch (IOException e) {
            cause += ", and then " + e.getMessage();
        }
        if (now - nextLog >= 0) {
            nextLog = now + LOG_PAUSE_NANOS;
            log.warn("Resetting the UD queue pair of {} after: {}", rail.port, cause);
        }
    }

    private void checkPort() {
        String found = rail.dead ? "its device has failed; restart the agent" : rail.port.refresh();
        if (found != null && !Objects.equals(found, problem)) {
            log.warn("{} cannot be used: {}", rail.port, found);
        }
        problem = found;
        rail.up = found == null;
        fabric.setRailUp(rail.index, rail.up);
    }

    private void checkHandles() {
        boolean missing = false;
        for (VerbsPeer peer : fabric.peers()) {
            missing |= lacksHandle(peer);
            if (hasStaleHandle(peer)) {
                // Only a reset shows that no send is using it.
                requestReset();
            }
        }
        if (missing && resolving.compareAndSet(false, true)) {
            workers.execute(this::resolveMissing);
        }
    }

    private void resolveMissing() {
        try {
            for (VerbsPeer peer : fabric.peers()) {
                try {
                    if (lacksHandle(peer) && !fabric.isClosed()) {
                        peer.resolve(rail);
                    }
                } catch (IOException e) {
                    log.debug("{} still has no route to {}: {}", rail.port, peer, e.getMessage());
                }
            }
        } finally {
            resolving.set(false);
        }
    }

    private boolean lacksHandle(VerbsPeer peer) {
        return rail.index < peer.rails() && peer.handle(rail.index) == null;
    }

    private boolean hasStaleHandle(VerbsPeer peer) {
        AddressHandle handle = peer.handle(rail.index);
        return handle != null && !rail.port.isCurrent(handle.route());
    }

    private void forgetStaleHandles() {
        for (VerbsPeer peer : fabric.peers()) {
            if (hasStaleHandle(peer)) {
                peer.forget(rail.index);
            }
        }
    }

    private void requestReset() {
        rail.datagrams.requestReset();
        fabric.wakeUp();
    }
}
