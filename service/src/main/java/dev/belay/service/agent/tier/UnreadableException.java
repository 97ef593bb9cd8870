package dev.belay.service.agent.tier;

import dev.belay.service.checkpoint.Envelope;
import java.io.IOException;

/** No tier gave a chunk back whole. */
public final class UnreadableException extends IOException {
    /** From the most to the least final. */
    public enum Why {
        DAMAGED,
        /** A holder did not deliver, and may yet. */
        PEER_FAILED,
        STORE_UNREACHABLE
    }

    private final Why why;

    UnreadableException(Why why, String message) {
        super(message);
        this.why = why;
    }

    /** What any failure to read an image comes to. One that is not known to be final may pass. */
    public static Why why(IOException failure) {
        return switch (failure) {
            case UnreadableException e -> e.why;
            case Envelope.DamagedException _ -> Why.DAMAGED;
            default -> Why.STORE_UNREACHABLE;
        };
    }

    public Why why() {
        return why;
    }
}
