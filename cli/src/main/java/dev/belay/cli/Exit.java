package dev.belay.cli;

import dev.belay.cli.api.ApiException;
import dev.belay.client.BelayException;

/** The command's exit codes. */
enum Exit {
    OK(0, "It was done."),
    FAILED(1, "It failed, or a check found a problem."),
    USAGE(2, "The command line is wrong."),
    UNREACHABLE(3, "No coordinator or agent answered."),
    DENIED(4, "The token is missing or was refused."),
    NOT_FOUND(5, "There is no such job, epoch or rank."),
    CONFLICT(6, "The job's state does not allow it."),
    TIMEOUT(7, "The wait timed out; the work goes on.");

    final int code;
    final String meaning;

    Exit(int code, String meaning) {
        this.code = code;
        this.meaning = meaning;
    }

    static Exit of(BelayException error) {
        return switch (error.reason()) {
            case UNREACHABLE -> UNREACHABLE;
            case NOT_FOUND -> NOT_FOUND;
            // The library has one error for both, and only its words tell them apart.
            case REFUSED -> String.valueOf(error.getMessage()).contains(" token") ? DENIED : CONFLICT;
            default -> FAILED;
        };
    }

    static Exit of(ApiException refusal) {
        return switch (refusal.status()) {
            case ApiException.UNREACHABLE, 502, 503, 504 -> UNREACHABLE;
            case 400 -> USAGE;
            case 401, 403 -> DENIED;
            case 404 -> NOT_FOUND;
            case 409 -> CONFLICT;
            default -> FAILED;
        };
    }
}
