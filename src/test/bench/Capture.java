import dev.belay.client.Rank;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.SplittableRandom;

/** Prints the time that each of five checkpoints of 512 MiB blocks for. */
final class Capture {
    private Capture() {}

    static void main() {
        var random = new SplittableRandom();
        Rank rank = Rank.attach();
        MemorySegment state = rank.protect("state", Arena.global().allocate(512 << 20, Long.BYTES));
        for (int round = 1; round <= 5; round++) {
            for (long at = 0; at < state.byteSize(); at += Long.BYTES) {
                state.set(ValueLayout.JAVA_LONG, at, random.nextLong());
            }
            long before = System.nanoTime();
            var _ = rank.checkpoint(round);
            System.out.println("= " + (System.nanoTime() - before) / 1e9);
            rank.awaitDurable();
        }
    }
}
