package dev.belay.service.agent.rank;

import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Errand;
import java.util.List;

/** What a rank asks for, one at a time. All are answered with a {@link Result}, but for those that say otherwise. */
public sealed interface Call {
    record Region(String name, long bytes) {}

    /** The protected regions from now on. Copies name a region by its position here. It is not answered. */
    record Regions(List<Region> table) implements Call {}

    /** A table that cannot be used. Calls that need it fail with this cause. It is not answered. */
    record BadRegions(String cause) implements Call {}

    record Restore() implements Call {}

    /** With {@code tell}, a capture that is due is left to the rank's next {@link Checkpoint}. */
    record Safepoint(long step, boolean tell) implements Call {}

    /**
     * A safe point that captures.
     *
     * @param count how often the rank has called it in this incarnation; 0 if it was told that a capture is due
     * @param streams how many the rank has written for it
     */
    record Checkpoint(long step, long count, int streams) implements Call {}

    record Wait(EpochState level, boolean block) implements Call {}

    /** The streams that it has written since its last checkpoint are to be part of none. */
    record Discard() implements Call {}

    record Ask(Errand errand) implements Call {}

    /** A send or receive cannot go on. A negative peer is any, and a negative timeout has no end. */
    record Poll(Port port, int peer, int timeoutMillis, String reason) implements Call {}

    enum Port {
        MISSING,
        WORKING,
        BROKEN
    }

    /**
     * Gives back the slots that the rank was lent, and says what it has written since it last did.
     *
     * @param more it wants new ones. If not, this is not answered.
     */
    record Streamed(boolean more, List<Note> notes) implements Call {}

    sealed interface Note {}

    /** The next of the lent slots has bytes of this stream. */
    record Chunk(int stream, int length) implements Note {
        /** The stream into which the rank packs what is left of the others after their whole chunks. */
        public static final int TAILS = 0;
    }

    /** A stream is complete. The object has no extents yet; {@code tail} counts in the chunks of the tails. */
    record Closed(int stream, SavedObject object, SavedObject.Extent tail) implements Note {}

    /** A stream that cannot be saved. */
    record Fault(String cause) implements Note {}

    /** Asks for a checkpoint's label, and unless the rank is negative for its objects. Epoch 0 is the job's current. */
    record Listing(long epoch, int rank) implements Call {}

    /** Asks for bytes of the listed objects, end to end. The tag, from the listing, tells that image from any other. */
    record Read(long epoch, int rank, long tag, long start, long bytes) implements Call {}
}
