package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.AbstractFabric;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.fabric.core.Threads;
import dev.belay.dataplane.sys.Epoll;
import dev.belay.dataplane.sys.EventFd;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** The thread that takes handshakes from every rail. It drops, without a word, any that lack the keys. */
final class HandshakeListener implements Runnable {
    private static final int STOP = 1 << 30;

    private final AbstractFabric<VerbsPeer> fabric;
    private final Rail[] rails;
    private final Responders responders;
    private final Epoll epoll;

    private HandshakeListener(AbstractFabric<VerbsPeer> fabric, Rail[] rails, Responders responders, Epoll epoll) {
        this.fabric = fabric;
        this.rails = rails;
        this.responders = responders;
        this.epoll = epoll;
    }

    /** Listens until the owner is closed. */
    static void start(AbstractFabric<VerbsPeer> fabric, Rail[] rails, Responders responders, Resources owner)
            throws IOException {
        Epoll epoll = owner.add(Epoll.create());
        EventFd stop = owner.add(EventFd.create());
        epoll.add(stop.descriptor(), Epoll.Trigger.LEVEL, STOP);
        for (Rail rail : rails) {
            epoll.add(rail.handshakes.descriptor(), Epoll.Trigger.EDGE, 1 << rail.index);
        }
        ExecutorService thread = owner.add(Threads.pool("belay-handshake"));
        owner.add(stop::signal);
        thread.execute(new HandshakeListener(fabric, rails, responders, epoll));
    }

    @Override
    public void run() {
        for (int ready = 0; (ready & STOP) == 0; ready = epoll.await(TimeUnit.DAYS.toNanos(1))) {
            for (Rail rail : rails) {
                if ((ready & 1 << rail.index) != 0) {
                    rail.handshakes.receive().forEach(message -> dispatch(rail, message));
                }
            }
        }
    }

    private void dispatch(Rail rail, Handshake message) {
        VerbsPeer peer = fabric.authenticate(message.credentials());
        if (peer == null || rail.index >= peer.rails()) {
            return;
        }
        switch (message.kind()) {
            case REQUEST -> responders.onRequest(rail, peer, message, fabric.credentialsFor(peer));
            case CLOSE -> responders.onClose(peer, message);
            case ACCEPT -> {
                int place = message.place();
                RcReader reader = place >= 0 && place < rail.readers.length() ? rail.readers.get(place) : null;
                if (reader != null) {
                    reader.onAccept(peer, message);
                }
            }
        }
    }
}
