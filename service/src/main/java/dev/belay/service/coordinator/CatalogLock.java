package dev.belay.service.coordinator;

import dev.belay.service.config.CatalogSettings;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * The PostgreSQL session whose lock makes this coordinator the active one. Every write goes through that session, so
 * none can land once another has the lock. The server ends a session that is silent for too long, and this process
 * ends with it.
 */
public final class CatalogLock implements AutoCloseable {
    private static final int BELAY = 0x42656c61;
    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(30);
    private static final Logger LOG = LoggerFactory.getLogger(CatalogLock.class);

    private final CatalogSettings settings;
    private final Connection connection;
    private final SingleConnectionDataSource session;
    private volatile long heldUntil = System.nanoTime();
    private volatile boolean closed;

    /** Connects, and has no lock yet. */
    CatalogLock(CatalogSettings settings) throws SQLException {
        Properties options = settings.credentials();
        options.setProperty("ApplicationName", "belay");
        options.setProperty("socketTimeout", Long.toString(ANSWER_PATIENCE.toSeconds()));
        this.settings = settings;
        this.connection = DriverManager.getConnection(settings.jdbcUrl(), options);
        this.session = new SingleConnectionDataSource(connection, true);
    }

    /** Each schema is a catalog of its own, and has its own lock. */
    boolean tryTake() {
        String patience = Long.toString(settings.takeover().toMillis());
        boolean taken = JdbcClient.create(session)
                .sql("""
                        SELECT pg_try_advisory_lock(?, hashtext(COALESCE(current_schema(), ''))),
                               set_config('idle_session_timeout', ?, false),
                               set_config('idle_in_transaction_session_timeout', ?, false),
                               set_config('tcp_user_timeout', ?, false)""")
                .params(BELAY, patience, patience, patience)
                .query((row, _) -> row.getBoolean(1))
                .single();
        if (taken) {
            Thread.ofPlatform().name("belay-catalog-lock").daemon().start(this::keep);
        }
        return taken;
    }

    DataSource session() {
        return session;
    }

    /** Returns only if the lock cannot have lapsed. That takes no round trip unless this process was held up. */
    void require() {
        if (System.nanoTime() - heldUntil >= 0) {
            confirm();
        }
    }

    /** Returns only if the lock was held at some time after the call began, and so all along. */
    void confirm() {
        long start = System.nanoTime();
        if (isAlive()) {
            heldUntil = start + settings.takeover().toNanos() / 2;
        } else if (closed) {
            throw new IllegalStateException("the coordinator is ending");
        } else {
            LOG.error(
                    "This coordinator has lost its lock on the catalog {}, and ends at once. Another may have taken over",
                    settings);
            Runtime.getRuntime().halt(1);
        }
    }

    @Override
    public void close() {
        closed = true;
        JdbcUtils.closeConnection(connection);
    }

    private boolean isAlive() {
        try {
            return connection.isValid(0);
        } catch (SQLException e) {
            return false;
        }
    }

    private void keep() {
        for (; !closed; LockSupport.parkNanos(settings.takeover().toNanos() / 8)) {
            confirm();
        }
    }
}
