package dev.belay.cli.run;

import dev.belay.client.Checkpoint;
import dev.belay.client.Rank;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One way of saving a program that knows nothing of Belay, and of bringing it back. */
public sealed interface Keeper permits FileKeeper, CriuKeeper {
    /** How long a request may go unnoticed. */
    Duration TICK = Duration.ofMillis(50);

    /** Does all that could fail of bringing the program back. It must not run yet. */
    void restore(Checkpoint saved) throws IOException, InterruptedException;

    /** Lets the program run, and gives its exit code. */
    CompletableFuture<Integer> start() throws IOException;

    /**
     * Waits for up to a tick for state to save, and writes it as the rank's streams. Returns whether it has.
     *
     * @param due a checkpoint has been asked for
     */
    boolean write(Rank rank, boolean due) throws IOException, InterruptedException;

    /** The checkpoint has been taken, or has failed, and the program is to go on. */
    default void proceed() {}

    /** Ends the program, whose state is no longer wanted. */
    void end();

    /** From another thread. */
    void signal(Rank rank, int number);
}
