package dev.belay.service.agent.rank;

import dev.belay.dataplane.sys.UnixListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts ranks on the agent's socket, and gives each a thread that reads it. */
public final class RankListener implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 1024;
    private static final Duration HELLO_PATIENCE = Duration.ofSeconds(30);
    private static final Duration ACCEPT_RETRY = Duration.ofMillis(200);
    private static final Logger LOG = LoggerFactory.getLogger(RankListener.class);

    /** Serves a rank until it goes. Throws {@link IllegalArgumentException} if it breaks the protocol. */
    public interface Host {
        void serve(Hello hello, RankConnection connection) throws IOException;
    }

    private final UnixListener listener;
    private final Host host;
    private final Counter malformed;
    private final Set<RankConnection> connections = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("belay-rank-", 0).daemon().factory());

    private RankListener(UnixListener listener, Host host, MeterRegistry meters) {
        this.listener = listener;
        this.host = host;
        this.malformed = Counter.builder("belay.rank.malformed.frames")
                .description("Connections that were turned away or dropped for what they sent")
                .register(meters);
    }

    /**
     * Replaces what an earlier agent left at the path, in one step: a rank that finds no socket gives up, and one that
     * finds a dead socket waits. Anyone who can reach the path may connect; the token decides.
     */
    public static RankListener start(Path path, Host host, MeterRegistry meters) throws IOException {
        Path next = path.resolveSibling(path.getFileName() + ".new");
        Files.deleteIfExists(next);
        RankListener ranks = new RankListener(UnixListener.bind(next), host, meters);
        Files.setPosixFilePermissions(next, PosixFilePermissions.fromString("rw-rw-rw-"));
        Files.move(next, path, StandardCopyOption.ATOMIC_MOVE);
        ranks.threads.execute(ranks::accept);
        return ranks;
    }

    @Override
    public void close() {
        listener.close();
        connections.forEach(RankConnection::shutdown);
    }

    private void accept() {
        while (true) {
            try {
                RankConnection connection = new RankConnection(listener.accept(), threads);
                connections.add(connection);
                boolean tooMany = connections.size() > MAX_CONNECTIONS;
                threads.execute(() -> serve(connection, tooMany));
            } catch (ClosedChannelException closed) {
                return;
            } catch (IOException e) {
                LOG.warn("Cannot accept a rank: {}", e.getMessage());
                LockSupport.parkNanos(ACCEPT_RETRY.toNanos());
            }
        }
    }

    private void serve(RankConnection connection, boolean tooMany) {
        try (connection) {
            Hello hello = greet(connection);
            if (hello != null && tooMany) {
                connection.result(
                        Result.error(Result.Code.REFUSED, "an agent serves at most " + MAX_CONNECTIONS + " ranks"));
            } else if (hello != null) {
                host.serve(hello, connection);
            }
        } catch (IllegalArgumentException | BufferUnderflowException e) {
            malformed.increment();
            LOG.warn("Dropped a rank that sent a malformed frame: {}", e.toString());
        } catch (IOException e) {
            LOG.debug("Lost a rank: {}", e.toString());
        } finally {
            connections.remove(connection);
        }
    }

    private @Nullable Hello greet(RankConnection connection) throws IOException {
        CompletableFuture<Boolean> greeted = new CompletableFuture<>();
        var _ = greeted.completeOnTimeout(false, HELLO_PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .thenAccept(inTime -> {
                    if (!inTime) {
                        connection.shutdown();
                    }
                });
        try {
            return connection.readHello();
        } catch (IllegalArgumentException e) {
            malformed.increment();
            connection.result(Result.error(Result.Code.INVALID, String.valueOf(e.getMessage())));
            return null;
        } finally {
            greeted.complete(true);
        }
    }
}
