package dev.belay.cli;

/** A command cannot do what was asked. The message is a sentence for the user. */
final class Failure extends RuntimeException {
    private final Exit exit;

    Failure(Exit exit, String message) {
        super(message);
        this.exit = exit;
    }

    Exit exit() {
        return exit;
    }
}
