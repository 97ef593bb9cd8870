package dev.belay.cli;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Job;
import dev.belay.cli.text.Units;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Phrases that several subcommands use. */
final class Describe {
    private Describe() {}

    static @Nullable String checkpoint(@Nullable Epoch epoch) {
        if (epoch == null) {
            return null;
        }
        String age = epoch.startedAt() == null ? "" : ", " + Units.ago(epoch.startedAt());
        return "epoch " + epoch.epoch() + (epoch.step() == null ? "" : ", step " + epoch.step()) + age;
    }

    static String restore(Job.Restore restore) {
        return "epoch %d in %s (memory %s, partner %s, store %s)"
                .formatted(
                        restore.epoch(),
                        Units.millis(restore.millis()),
                        Units.size(restore.bytes().memory()),
                        Units.size(restore.bytes().partner()),
                        Units.size(restore.bytes().store()));
    }

    static String cause(@Nullable String cause) {
        return Objects.requireNonNullElse(cause, "no cause was given.");
    }
}
