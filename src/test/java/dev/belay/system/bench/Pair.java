package dev.belay.system.bench;

import dev.belay.cli.local.Child;
import java.util.List;

/** Two processes that take the commands of {@code messenger.c}, and their agents if they have any. */
record Pair(String name, List<Child> ends, List<Child> agents) implements AutoCloseable {
    record Stream(long messages, long nanos) {
        double perSecond() {
            return messages * 1e9 / nanos;
        }
    }

    /** One way, which is half of a round trip. */
    record Latency(double medianMicros, double p99Micros) {}

    Stream stream(int bytes, int millis) {
        long[] answer = ask("stream " + bytes + " " + millis);
        return new Stream(answer[0], answer[1]);
    }

    Latency echo(int bytes, int millis) {
        long[] answer = ask("echo " + bytes + " " + millis);
        return new Latency(answer[0] / 2e3, answer[1] / 2e3);
    }

    private long[] ask(String command) {
        ends.forEach(end -> end.tell(command));
        return Bench.answer(ends.getFirst());
    }

    @Override
    public void close() {
        ends.forEach(Child::kill);
    }
}
