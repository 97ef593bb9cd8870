package dev.belay.service.coordinator;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes TCP connections on unread, TLS and all. So any coordinator's address will do, and a Service or a load balancer
 * need not know which is active.
 */
final class Relay implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 25_000;
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    private final ServerSocket listener = new ServerSocket();
    private final Semaphore room = new Semaphore(MAX_CONNECTIONS);
    private volatile @Nullable URI target;
    private final Set<Socket> callers = ConcurrentHashMap.newKeySet();
    private final Thread acceptor =
            Thread.ofPlatform().name("belay-relay").daemon().unstarted(this::accept);

    Relay(InetSocketAddress address) throws IOException {
        listener.setReuseAddress(true);
        listener.bind(address, MAX_CONNECTIONS);
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Those that were led elsewhere are hung up on, as that coordinator may never answer again. */
    void leadTo(URI next) {
        URI before = target;
        target = next;
        if (before == null) {
            acceptor.start();
        } else if (!before.equals(next)) {
            callers.forEach(Relay::hangUp);
        }
    }

    /** The port is free once this returns. */
    @Override
    public void close() {
        hangUp(listener);
        try {
            acceptor.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        callers.forEach(Relay::hangUp);
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket caller = listener.accept();
                if (room.tryAcquire()) {
                    callers.add(caller);
                    Thread.startVirtualThread(() -> serve(caller));
                } else {
                    caller.close();
                }
            } catch (IOException e) {
                LOG.debug("Cannot accept a caller", e);
            }
        }
    }

    private void serve(Socket caller) {
        URI active = Objects.requireNonNull(target);
        try (caller;
                Socket callee = new Socket()) {
            callee.connect(new InetSocketAddress(active.getHost(), active.getPort()), (int) CONNECT_TIMEOUT.toMillis());
            Thread.startVirtualThread(() -> copy(callee, caller));
            copy(caller, callee);
        } catch (IOException e) {
            LOG.debug("Cannot reach {}", active, e);
        } finally {
            callers.remove(caller);
            room.release();
        }
    }

    private static void copy(Socket from, Socket to) {
        try (to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException e) {
            LOG.debug("A connection has ended", e);
        }
    }

    private static void hangUp(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            LOG.debug("Cannot close a socket", e);
        }
    }
}
