package dev.belay.service.coordinator;

import com.zaxxer.hikari.HikariDataSource;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.CatalogSettings;
import dev.belay.service.config.Home;
import dev.belay.service.config.OwnUrl;
import dev.belay.service.config.Role;
import dev.belay.service.config.StartFailure;
import dev.belay.service.store.Store;
import dev.belay.service.store.StoreMarker;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Opens the catalog, and ties it to its store. There is a {@link CatalogLock} if the catalog is PostgreSQL's. */
@Configuration(proxyBeanMethods = false)
@Profile(Role.COORDINATOR)
class CatalogConfiguration {
    private record Cluster(long term, String storeId, long catalogId) {}

    @Bean
    DataSource catalog(Optional<CatalogLock> lock, BelayProperties properties, Home home) {
        CatalogSettings settings = properties.catalog();
        if (lock.isPresent()) {
            migrate(new DriverManagerDataSource(settings.jdbcUrl(), settings.credentials()), settings.toString());
            return lock.get().session();
        }
        Path file = home.resolve("catalog.db");
        HikariDataSource catalog = new HikariDataSource();
        catalog.setJdbcUrl("jdbc:sqlite:" + file.toUri());
        catalog.addDataSourceProperty("journal_mode", "WAL");
        catalog.addDataSourceProperty("synchronous", "FULL");
        catalog.addDataSourceProperty("foreign_keys", "true");
        catalog.setMaximumPoolSize(2);
        migrate(catalog, file.toString());
        return catalog;
    }

    @Bean
    JdbcClient jdbc(DataSource catalog) {
        return JdbcClient.create(catalog);
    }

    @Bean
    TransactionTemplate transactions(DataSource catalog) {
        return new TransactionTemplate(new JdbcTransactionManager(catalog));
    }

    @Bean
    Tenure tenure(JdbcClient jdbc, Store store, Home home, Optional<CatalogLock> lock) {
        Optional<Cluster> known = jdbc.sql("SELECT term, store_id, catalog_id FROM cluster")
                .query(Cluster.class)
                .optional();
        try {
            Optional<StoreMarker> marker = StoreMarker.read(store);
            if (known.isPresent() && !marker.map(StoreMarker::id).equals(known.map(Cluster::storeId))) {
                throw new StartFailure("the store " + store
                        + " is not the one that this catalog belongs to. Mount that one"
                        + " or name it with --store; to start over with this one, "
                        + (lock.isPresent() ? "use an empty database" : "delete " + home.resolve("catalog.db") + "*"));
            }
            String id = (marker.isPresent() ? marker.get() : StoreMarker.create(store)).id();
            // An SQLite catalog may be a copy of one that is in use, so it vouches for nobody.
            long catalogId = known.filter(_ -> lock.isPresent())
                    .map(Cluster::catalogId)
                    .orElseGet(() -> ThreadLocalRandom.current().nextLong(1, Store.MAX_CLAIMANT));
            Closeable claim = store.tryClaim(catalogId);
            if (claim == null) {
                throw new StartFailure(
                        "the store " + store + " has a coordinator already. To join it, give --coordinator");
            }
            long term = known.map(Cluster::term).orElse(0L) + 1;
            jdbc.sql(
                            known.isPresent()
                                    ? "UPDATE cluster SET term = ?, store_id = ?, catalog_id = ?, url = ''"
                                    : "INSERT INTO cluster (term, store_id, catalog_id) VALUES (?, ?, ?)")
                    .params(term, id, catalogId)
                    .update();
            return new Tenure(term, id, known.isEmpty() && marker.isPresent(), claim);
        } catch (IOException e) {
            throw new StartFailure("cannot open " + store.explain(e), e);
        }
    }

    @Bean
    ApplicationRunner tellStandbys(Loop loop, JdbcClient jdbc, OwnUrl url) {
        return _ -> loop.execute(() -> jdbc.sql("UPDATE cluster SET url = ?")
                .param(url.get().toString())
                .update());
    }

    private static void migrate(DataSource catalog, String name) {
        try {
            // By default Flyway lets a catalog from a later release pass.
            Flyway.configure()
                    .dataSource(catalog)
                    .ignoreMigrationPatterns(new String[0])
                    .load()
                    .migrate();
        } catch (FlywayException e) {
            throw new StartFailure(
                    "cannot open the catalog " + name + ". If a later Belay wrote it, upgrade. If it is"
                            + " damaged, move it away, and it is rebuilt from the store. " + e.getMessage(),
                    e);
        }
    }
}
