package dev.belay.service.coordinator;

import dev.belay.service.config.CatalogSettings;
import dev.belay.service.config.Durations;
import dev.belay.service.config.StartFailure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.simple.JdbcClient;

/** A coordinator's wait for the lock on a PostgreSQL catalog. Meanwhile its port leads to the one that has it. */
public final class Standby {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration OUTAGE_PATIENCE = Duration.ofMinutes(10);
    private static final Logger LOG = LoggerFactory.getLogger(Standby.class);

    private final CatalogSettings settings;
    private final InetSocketAddress address;
    private @Nullable Relay relay;
    private String said = "";
    private long reachedAt = System.nanoTime();

    private Standby(CatalogSettings settings, InetSocketAddress address) {
        this.settings = settings;
        this.address = address;
    }

    /** Waits for as long as another coordinator lives. */
    public static CatalogLock awaitLock(CatalogSettings settings, InetSocketAddress address) {
        Standby standby = new Standby(settings, address);
        try {
            CatalogLock lock;
            while ((lock = standby.waitInOneSession()) == null) {
                LockSupport.parkNanos(POLL.toNanos());
            }
            LOG.info("This is the active coordinator of the catalog {}", settings);
            return lock;
        } finally {
            Optional.ofNullable(standby.relay).ifPresent(Relay::close);
        }
    }

    /** Null if the database went away. */
    private @Nullable CatalogLock waitInOneSession() {
        CatalogLock lock = null;
        try {
            lock = new CatalogLock(settings);
            while (!lock.tryTake()) {
                reachedAt = System.nanoTime();
                activeUrl(lock).ifPresent(this::relayTo);
                LockSupport.parkNanos(POLL.toNanos());
            }
            return lock;
        } catch (SQLException | DataAccessException e) {
            Optional.ofNullable(lock).ifPresent(CatalogLock::close);
            SQLException cause = e instanceof SQLException own
                    ? own
                    : e.getCause() instanceof SQLException its ? its : new SQLException(e);
            String sentence = "cannot use the catalog " + settings + ": " + cause.getMessage();
            if (!isOutage(cause) || System.nanoTime() - reachedAt > OUTAGE_PATIENCE.toNanos()) {
                throw new StartFailure(sentence, e);
            }
            say("Trying for " + Durations.format(OUTAGE_PATIENCE) + ", though it " + sentence);
            return null;
        }
    }

    /** Connection errors other than a rejection, a lack of resources, and a server that is starting or ending. */
    private static boolean isOutage(SQLException failure) {
        return String.valueOf(failure.getSQLState()).matches("08(?!004)...|53...|57P..");
    }

    private static Optional<URI> activeUrl(CatalogLock lock) {
        try {
            return JdbcClient.create(lock.session())
                    .sql("SELECT url FROM cluster WHERE url <> ''")
                    .query((row, _) -> URI.create(row.getString(1)))
                    .optional();
        } catch (BadSqlGrammarException e) {
            // The first coordinator has yet to make the tables.
            return Optional.empty();
        }
    }

    private void relayTo(URI active) {
        try {
            relay = relay == null ? new Relay(address) : relay;
        } catch (IOException e) {
            throw new StartFailure("cannot listen on port " + address.getPort() + ": " + e.getMessage(), e);
        }
        relay.leadTo(active);
        say("Standing by on port " + relay.port() + " for the coordinator at " + active);
    }

    private void say(String sentence) {
        if (!sentence.equals(said)) {
            LOG.info("{}", sentence);
        }
        said = sentence;
    }
}
