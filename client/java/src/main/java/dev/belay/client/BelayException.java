package dev.belay.client;

/** A call failed. The message says what happened, and {@link #reason} what kind of failure it is. */
public final class BelayException extends RuntimeException {
    /** libbelay's errors, in the order of their codes from -1 down. */
    public enum Reason {
        /** A bad argument, or a call out of order. */
        INVALID,
        /** No agent, coordinator or store answered in time. */
        UNREACHABLE,
        /** A bad token, a rank that is taken, another launch or another rank count. */
        REFUSED,
        /** The checkpoint does not fit the protected regions or the rank count. */
        MISMATCH,
        /** The job has checkpoints, but no tier has whole what was asked for. */
        LOST,
        /** The checkpoint that was waited for failed; the job may run on. */
        FAILED,
        /** This run of the job is over, say because another rank died: exit. */
        ENDED,
        /** A message is larger than the buffer. {@link Rank#receive} grows its own, so it never gives this. */
        TOO_SMALL,
        /** A system call failed, or memory ran out. */
        SYSTEM,
        /** There is no such job, epoch, saved rank or object. */
        NOT_FOUND
    }

    private final Reason reason;

    BelayException(int code, String message) {
        super(message);
        reason = Reason.values()[-code - 1];
    }

    public Reason reason() {
        return reason;
    }
}
