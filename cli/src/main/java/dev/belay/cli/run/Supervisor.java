package dev.belay.cli.run;

import dev.belay.cli.files.FileFailure;
import dev.belay.client.BelayException;
import dev.belay.client.Checkpoint;
import dev.belay.client.Entry;
import dev.belay.client.Outcome;
import dev.belay.client.Rank;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Runs a program as the one rank of a job: restores it, saves it when there is something to save, and ends with it. */
public final class Supervisor {
    private final Rank rank;
    private final Keeper keeper;

    private long step;
    private boolean saved;

    public Supervisor(Rank rank, Keeper keeper) {
        this.rank = rank;
        this.keeper = keeper;
    }

    /** Returns the exit code. A spare gets its seat only at its first safe point, when the program is ready to go on. */
    public int run(boolean spare) throws IOException, InterruptedException {
        try {
            Outcome outcome = restore(!spare);
            while (true) {
                while (outcome == Outcome.RESTART) {
                    keeper.end();
                    outcome = restore(true);
                }
                if (outcome == Outcome.STOP) {
                    return Rank.EXIT_STOPPED;
                }
                CompletableFuture<Integer> exit = Signals.passOn(
                        keeper::start, keeper instanceof FileKeeper, number -> keeper.signal(rank, number));
                boolean ended;
                do {
                    // The last look comes after the end, since many programs save as they are told to end.
                    ended = exit.isDone();
                    outcome = look();
                } while (outcome == Outcome.OK && !ended);
                if (outcome == Outcome.OK) {
                    return finish(exit.join());
                }
            }
        } finally {
            keeper.end();
        }
    }

    private Outcome restore(boolean verifying) throws IOException, InterruptedException {
        if (verifying) {
            var _ = rank.restore();
        }
        Optional<Checkpoint> checkpoint = rank.saved();
        if (checkpoint.isPresent()) {
            if (checkpoint.get().ranks() != 1) {
                throw new IOException(
                        "The job's checkpoint is of several ranks, so not of `belay run`. Use another job name.");
            }
            step = checkpoint.get().step();
            keeper.restore(checkpoint.get());
            rank.expect(
                    checkpoint.get().list(0).stream().mapToLong(Entry::bytes).sum());
        }
        return rank.due(step);
    }

    private Outcome look() throws InterruptedException {
        Outcome outcome = rank.due(step + 1);
        if (outcome != Outcome.OK && outcome != Outcome.DUE) {
            return outcome;
        }
        try {
            if (!keeper.write(rank, outcome == Outcome.DUE)) {
                return Outcome.OK;
            }
            saved = true;
        } catch (IOException | FileFailure e) {
            String why = e instanceof FileSystemException ? e.toString() : String.valueOf(e.getMessage());
            System.err.println("belay: no checkpoint was taken, and the program runs on: " + why);
            rank.discard();
            rank.veto(why);
        }
        // A request that has come meanwhile is answered by this checkpoint too.
        outcome = rank.due(++step);
        outcome = outcome == Outcome.OK || outcome == Outcome.DUE ? rank.checkpoint(step) : outcome;
        if (outcome == Outcome.OK) {
            keeper.proceed();
        }
        return outcome;
    }

    private int finish(int code) {
        try {
            if (saved) {
                rank.awaitDurable();
            }
        } catch (BelayException e) {
            System.err.println("belay: the last checkpoint is not in the store: " + e.getMessage());
        }
        return code;
    }
}
