package dev.belay.cli.bench;

import dev.belay.cli.local.Child;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** One launch of ranks that answer as {@code bench.h} says. All begin each operation at once, and the slowest counts. */
final class Ranks {
    private static final Duration NOTICE = Duration.ofMillis(20);
    private static final Duration RUN_UP = Duration.ofSeconds(2);

    /** A step that is never saved, so that a restore which did nothing is found out. */
    static final long UNSAVED = 0;

    /** Milliseconds until the first and the last mark of an operation. */
    record Marks(double first, double last) {}

    private final List<Child> processes;
    private final int ranksEach;

    /** The processes are the ranks themselves, or launchers that each answer for several. */
    Ranks(List<Child> processes, int ranksEach) {
        this.processes = processes;
        this.ranksEach = ranksEach;
    }

    Marks run(String operation, long step) {
        // On Linux, nanoTime is the monotonic clock that the ranks read.
        long start = System.nanoTime() + NOTICE.toNanos();
        processes.forEach(process -> process.tell(operation + " " + start + " " + step));
        var slowest = new Marks(0, 0);
        for (Child process : processes) {
            for (int i = 0; i < ranksEach; i++) {
                List<Double> millis = Stream.of(process.awaitLine("= ").split(" "))
                        .map(nanos -> Long.parseLong(nanos) / 1e6)
                        .toList();
                slowest =
                        new Marks(Math.max(slowest.first, millis.getFirst()), Math.max(slowest.last, millis.getLast()));
            }
        }
        return slowest;
    }

    /** Starts a job that has no checkpoint, by an operation that attaches, and lets it compute for a while. */
    Ranks begin(String operation) {
        run(operation, UNSAVED);
        for (long start = System.nanoTime(); System.nanoTime() - start < RUN_UP.toNanos(); ) {
            run("change", UNSAVED);
        }
        return this;
    }

    /** Times an operation on the state of this step, just written, on a machine that has settled. */
    Marks save(String operation, long step) {
        run("change", step);
        run("settle", step);
        return run(operation, step);
    }

    /** Times an operation that must bring back the state of this step, and then checks every word. */
    Marks load(String operation, long step) {
        run("change", UNSAVED);
        run("settle", step);
        Marks marks = run(operation, step);
        run("verify", step);
        return marks;
    }

    void finish() {
        // A line that is no command ends a rank cleanly.
        processes.forEach(process -> process.tell("end"));
        processes.forEach(Child::awaitSuccess);
    }
}
