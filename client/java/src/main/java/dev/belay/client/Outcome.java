package dev.belay.client;

/** What a rank is to do after a call. Each method of {@link Rank} says which of these it may return. */
public enum Outcome implements Received {
    /** Go on. */
    OK,
    /** The state is saved: exit with {@link Rank#EXIT_STOPPED}. */
    STOP,
    /** The job rolls back: call {@link Rank#restore} and go on from there. */
    RESTART,
    /** Nothing was sent or received: call {@link Rank#safepoint}, then try again. */
    INTERRUPTED,
    /** No message came in time. */
    TIMEOUT,
    /** A checkpoint is wanted at this step: write the streams, and call {@link Rank#checkpoint}. */
    DUE;

    static Outcome of(int result) {
        return switch (result) {
            case 0 -> OK;
            case 2 -> STOP;
            case 3 -> RESTART;
            case 4 -> INTERRUPTED;
            case 5 -> TIMEOUT;
            case 6 -> DUE;
            default -> throw new IllegalStateException("libbelay gave the unknown result " + result);
        };
    }
}
