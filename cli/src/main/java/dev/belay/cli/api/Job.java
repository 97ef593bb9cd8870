package dev.belay.cli.api;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A job and its current incarnation. Listings leave {@code seats} empty. */
public record Job(
        String name,
        String state,
        String mode,
        @Nullable String interval,
        String timeout,
        int keep,
        int replicas,
        long incarnation,
        @Nullable String launch,
        int ranks,
        int attached,
        int spares,
        @Nullable Long resumedFrom,
        @Nullable String cause,
        @Nullable Epoch lastCommitted,
        @Nullable Epoch lastDurable,
        List<Seat> seats,
        @Nullable Restore restore) {

    public Job {
        seats = Objects.requireNonNullElse(seats, List.of());
    }

    public boolean running() {
        return state.equals("running");
    }

    /** Whether it has ranks, though they may still be attaching or restoring. */
    public boolean live() {
        return running() || state.equals("starting");
    }

    /** Where a rank is. */
    public record Seat(int rank, String node, long pid, String state) {}

    /** How this incarnation got its state; {@code skipped} says why newer epochs were passed over. */
    public record Restore(long epoch, long millis, Tiers bytes, List<String> skipped) {
        public Restore {
            skipped = Objects.requireNonNullElse(skipped, List.of());
        }
    }

    /** Bytes read from each tier. */
    public record Tiers(long memory, long partner, long store) {}
}
