package dev.belay.service.config;

/** The server cannot start as it is set up. The message says why and what to do, and needs no stack trace. */
public final class StartFailure extends RuntimeException {
    public StartFailure(String message) {
        super(message);
    }

    public StartFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
