package dev.belay.service.agent.tier;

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

    public Why why() {
        return why;
    }
}
