package dev.belay.service.agent.checkup;

import dev.belay.service.config.Durations;
import dev.belay.service.store.Store;
import dev.belay.service.store.StoreMarker;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Writes a key to the store, reads it back and deletes it. */
public record StoreCheck(Store store) {
    private static final String CHECK = "store";
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    /** A coordinator makes the store at its first start; an agent must find it there. */
    public Finding run(boolean mustExist) {
        return CompletableFuture.supplyAsync(
                        () -> examine(mustExist),
                        Thread.ofPlatform().name("belay-store-check").daemon()::start)
                .completeOnTimeout(
                        Finding.problem(
                                CHECK,
                                store + " did not answer within " + Durations.format(PATIENCE),
                                cure("check its file system and mount", "check the service and belay.s3.endpoint")),
                        PATIENCE.toMillis(),
                        TimeUnit.MILLISECONDS)
                .join();
    }

    private Finding examine(boolean mustExist) {
        String key = "checkup-" + UUID.randomUUID();
        byte[] content = key.getBytes(StandardCharsets.UTF_8);
        try {
            if (StoreMarker.read(store).isEmpty()) {
                return mustExist
                        ? Finding.problem(
                                CHECK,
                                store + " has no store's marker",
                                cure(
                                        "mount the coordinator's store, and name it with --store",
                                        "name the coordinator's bucket and prefix with --store"))
                        : Finding.note(
                                CHECK, store + " is no store yet; a coordinator's first start makes it one", null);
            }
            long start = System.nanoTime();
            store.put(key, content);
            long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
            boolean same = Arrays.equals(store.get(key), content);
            store.delete(List.of(key));
            return same
                    ? Finding.ok(CHECK, store + " took a durable write in " + millis + " ms, and gave it back")
                    : Finding.problem(CHECK, store + " gave back other bytes than it was given", "stop using it");
        } catch (IOException e) {
            return Finding.problem(
                    CHECK,
                    store.explain(e),
                    cure(
                            "it must be mounted, have room, and be writable by this user",
                            "the bucket must exist, and this node's credentials must read, write and delete in it"));
        }
    }

    private String cure(String forDirectory, String forS3) {
        return store.toString().startsWith("s3://") ? forS3 : forDirectory;
    }
}
