package dev.belay.service.web;

import dev.belay.service.store.StoreMarker;
import dev.belay.service.store.WatchedStore;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/** Whether this process can read the store's marker, and its writes get through. A store that hangs ties up one thread, and no caller. */
@Component("storeHealthIndicator")
class StoreHealth implements HealthIndicator {
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final WatchedStore store;
    private CompletableFuture<Health> check =
            CompletableFuture.completedFuture(Health.unknown().build());

    StoreHealth(WatchedStore store, MeterRegistry meters) {
        this.store = store;
        Gauge.builder("belay.store.stalled", () -> store.trouble() == null ? 0 : 1)
                .description("1 while this process's writes to the store fail or hang")
                .register(meters);
        FunctionCounter.builder("belay.store.write.failures", store, WatchedStore::failures)
                .description("Writes that the store has refused")
                .register(meters);
    }

    @Override
    public Health health() {
        String trouble = store.trouble();
        if (trouble != null) {
            return down(trouble);
        }
        Health hanging = down("store " + store + " does not answer");
        return current()
                .copy()
                .completeOnTimeout(hanging, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private synchronized CompletableFuture<Health> current() {
        if (check.isDone()) {
            check = CompletableFuture.supplyAsync(
                    this::read, Thread.ofPlatform().name("belay-store-health").daemon()::start);
        }
        return check;
    }

    private Health read() {
        try {
            return StoreMarker.read(store).isPresent()
                    ? Health.up().withDetail("store", store.toString()).build()
                    : down("store " + store + " has no marker. Is it mounted?");
        } catch (IOException e) {
            return down(store.explain(e));
        }
    }

    private static Health down(String cause) {
        return Health.down().withDetail("cause", cause).build();
    }
}
