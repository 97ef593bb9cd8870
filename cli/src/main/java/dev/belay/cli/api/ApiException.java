package dev.belay.cli.api;

import org.jspecify.annotations.Nullable;

/** The coordinator refused a request, or could not be asked. The message is a sentence for the user. */
public final class ApiException extends RuntimeException {
    /** The status when there was no answer. */
    public static final int UNREACHABLE = 0;

    private final int status;

    ApiException(int status, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.status = status;
    }

    /** The HTTP status, or {@link #UNREACHABLE}. */
    public int status() {
        return status;
    }
}
