package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.fabric.core.Peer;
import dev.belay.dataplane.fabric.core.ReadConnections;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.fabric.core.Threads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves peers' reads, as a NIC would: without the duty cycle. Each of a bounded set of connections has a thread. */
final class ReadServer implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ReadServer.class);
    private static final int BACKLOG = 1024;

    /** A connection that has been quiet for less than this is not closed to make room, nor for a region's sake. */
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final RegionTable regions = new RegionTable(this::awaitUnused);
    private final Set<ServedConnection> connections = ConcurrentHashMap.newKeySet();
    private final Resources listeners = new Resources();
    private final ExecutorService threads = Threads.pool("belay-serve");
    private final Function<Credentials, @Nullable Peer> authenticator;
    private final int limit;
    private final long timeoutNanos;
    private boolean closed;

    ReadServer(FabricConfig config, Function<Credentials, @Nullable Peer> authenticator) {
        this.authenticator = authenticator;
        limit = config.servedConnections();
        timeoutNanos = config.readTimeout().toNanos();
    }

    /** Starts to serve at an address, and returns the port. */
    int listen(InetSocketAddress address) throws IOException {
        ServerSocketChannel listener = listeners.add(ServerSocketChannel.open());
        listener.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address, BACKLOG);
        threads.execute(() -> accept(listener));
        return listener.socket().getLocalPort();
    }

    private void accept(ServerSocketChannel listener) {
        while (true) {
            try {
                SocketChannel socket = listener.accept();
                var connection = new ServedConnection(socket, regions);
                // Meanwhile, further peers wait in the backlog.
                while (!tryAdmit(connection)) {
                    makeRoom();
                    LockSupport.parkNanos(RECHECK_NANOS);
                }
            } catch (ClosedChannelException e) {
                return;
            } catch (IOException e) {
                log.warn("Cannot accept a read connection: {}", e.toString());
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    private synchronized boolean tryAdmit(ServedConnection connection) {
        if (closed) {
            connection.interrupt();
        } else if (connections.size() < limit) {
            connections.add(connection);
            threads.execute(() -> serve(connection));
        } else {
            return false;
        }
        return true;
    }

    /** Closes a stranger if there is one, and otherwise the connection that has been idle for longest. */
    private void makeRoom() {
        long now = System.nanoTime();
        connections.stream()
                .filter(connection -> connection.sending() == null && now - connection.lastProgress() > GRACE_NANOS)
                .min(Comparator.comparing((ServedConnection connection) -> connection.peer() != null)
                        .thenComparingLong(connection -> connection.lastProgress() - now))
                .ifPresent(ServedConnection::interrupt);
    }

    private void serve(ServedConnection connection) {
        try {
            connection.serve(authenticator);
        } catch (IOException e) {
            log.debug("A served read connection ended: {}", e.toString());
        } finally {
            connections.remove(connection);
        }
    }

    /** Closes the connections that are late with their hello, do not take their bytes, or have been forgotten. */
    void expire(long now) {
        for (ServedConnection connection : connections) {
            boolean idle = connection.peer() != null && connection.sending() == null;
            // The puller closes an idle connection first, because only it knows that no request is on its way.
            if (now - connection.lastProgress()
                    > timeoutNanos + (idle ? 2 * ReadConnections.IDLE_LIMIT.toNanos() : 0)) {
                connection.interrupt();
            }
        }
    }

    /** Interrupts a dropped peer's connections. Returns true once they are gone. */
    boolean revoke(Peer peer) {
        boolean gone = true;
        for (ServedConnection connection : connections) {
            if (peer.equals(connection.peer())) {
                connection.interrupt();
                gone = false;
            }
        }
        return gone;
    }

    private void awaitUnused(Region region) {
        long start = System.nanoTime();
        for (ServedConnection connection : connections) {
            while (region.equals(connection.sending())) {
                if (System.nanoTime() - start > GRACE_NANOS) {
                    connection.interrupt();
                }
                LockSupport.parkNanos(RECHECK_NANOS);
            }
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        listeners.close();
        connections.forEach(ServedConnection::interrupt);
        threads.close();
    }
}
