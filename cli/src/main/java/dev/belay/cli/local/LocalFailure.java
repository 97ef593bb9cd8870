package dev.belay.cli.local;

/** A local cluster, or a program on it, did not do what was expected. The message has the end of its log. */
public final class LocalFailure extends RuntimeException {
    public LocalFailure(String message) {
        super(message);
    }
}
