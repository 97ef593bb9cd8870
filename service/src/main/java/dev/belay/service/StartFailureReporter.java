package dev.belay.service;

import dev.belay.service.config.StartFailure;
import org.springframework.boot.SpringBootExceptionReporter;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.web.server.PortInUseException;
import org.springframework.core.NestedExceptionUtils;

/** Says in one line why the server cannot start, where the cause is known. */
class StartFailureReporter implements SpringBootExceptionReporter {
    @Override
    public boolean reportException(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String sentence = switch (cause) {
                case StartFailure known -> known.getMessage();
                case PortInUseException taken ->
                    "port " + taken.getPort() + " is in use: pick another with --port, or 0 for any";
                case BindException wrong
                when wrong.getCause() instanceof UnboundConfigurationPropertiesException unknown ->
                    "there is no setting "
                            + unknown.getUnboundProperties().iterator().next().getName();
                case BindException wrong ->
                    "a setting under " + wrong.getName() + " is wrong: "
                            + NestedExceptionUtils.getMostSpecificCause(wrong).getMessage();
                default -> null;
            };
            if (sentence != null) {
                System.err.println("belay server: " + sentence);
                return true;
            }
        }
        return false;
    }
}
