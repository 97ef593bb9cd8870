package dev.belay.cli.api;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reading of every copy of a job's checkpoints. Its state is {@code running} or {@code done}. */
public record Verification(String job, String state, Instant startedAt, List<Checked> epochs) {
    public Verification {
        epochs = Objects.requireNonNullElse(epochs, List.of());
    }

    public boolean done() {
        return state.equals("done");
    }

    /**
     * What was found in one epoch, of which {@code bytes} were read. The verdict is {@code pending}, {@code sound},
     * {@code repaired}, {@code damaged} or {@code unchecked}.
     */
    public record Checked(
            long epoch,
            String verdict,
            long bytes,
            Damage damaged,
            @Nullable String cause) {
        public Checked {
            damaged = Objects.requireNonNullElse(damaged, new Damage(0, 0));
        }

        /** Whether it is now known to be whole. */
        public boolean whole() {
            return verdict.equals("sound") || verdict.equals("repaired");
        }
    }

    /** How many bad chunks or files each tier had. */
    public record Damage(long memory, long store) {}
}
