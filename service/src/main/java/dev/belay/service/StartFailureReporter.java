package dev.belay.service;

import dev.belay.service.config.StartFailure;
import org.springframework.boot.SpringBootExceptionReporter;

/** Says in one line why the server cannot start, where the cause is known. */
class StartFailureReporter implements SpringBootExceptionReporter {
    @Override
    public boolean reportException(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof StartFailure) {
                System.err.println("belay server: " + cause.getMessage());
                return true;
            }
        }
        return false;
    }
}
