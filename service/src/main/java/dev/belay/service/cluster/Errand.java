package dev.belay.service.cluster;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a rank wants to know or to change of its own job. It is reported until it is answered.
 *
 * @param epoch for {@code DELETE} and {@code ABANDON}
 * @param setting with its value, for {@code CONFIGURE}
 */
public record Errand(long id, Kind kind, long epoch, String setting, String value) {
    /** In the order of their numbers in libbelay. */
    public enum Kind {
        HISTORY,
        DELETE,
        ABANDON,
        CONFIGURE
    }

    /** {@code history} is newest first. */
    public record Answer(List<Saved> history, @Nullable String refusal) {}

    public record Saved(long epoch, long step, int ranks) {}
}
