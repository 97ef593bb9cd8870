package dev.belay.dataplane;

import static dev.belay.dataplane.SimulatedNetwork.MILLISECOND;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import dev.belay.dataplane.testing.Fuzzer;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Rank 0 writes anything into the memory that it shares with its agent, amid the traffic and cuts of its job. */
public class RingFuzzTest {
    // As in port_layout.h.
    private static final int DIRTY_AT = 16;
    private static final int CONTROLS_AT = 32;
    private static final int RINGS_AT = 40;
    private static final int DOORBELL = 64;
    private static final int CONTROL_BYTES = 256;

    private static final int RANKS = 3;

    @Test
    void fuzz() throws Exception {
        Fuzzer.run(getClass(), 1_000);
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws IOException {
        Siege siege = new Siege();
        String[] nodes = {"home", "home", "away"};
        List<NativeRank> job = List.of(
                siege.attach(siege.home, Siege.BESIEGED, 0, nodes),
                siege.attach(siege.home, Siege.BESIEGED, 1, nodes),
                siege.attach(siege.away, Siege.BESIEGED, 2, nodes));
        try (Arena arena = Arena.ofConfined();
                var file = new RandomAccessFile(
                        "/proc/self/fd/" + job.getFirst().port.descriptors()[0], "rw")) {
            MemorySegment memory = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20, arena);
            long dirty = memory.get(JAVA_LONG, DIRTY_AT);
            long controls = memory.get(JAVA_LONG, CONTROLS_AT);
            long rings = memory.get(JAVA_LONG, RINGS_AT);
            for (int step = 0; step < 64 && data.remainingBytes() > 0; step++) {
                int peer = data.consumeInt(0, RANKS - 1);
                switch (data.consumeInt(0, 9)) {
                    case 0 -> memory.set(JAVA_LONG, 8L * data.consumeInt(0, (int) controls / 8), Siege.number(data));
                    case 1, 2, 3 -> {
                        // The first two words of a cache line are where the positions are.
                        long field = 64L * data.consumeInt(0, 3) + 8L * data.consumeInt(0, 1);
                        memory.set(JAVA_LONG, controls + (long) peer * CONTROL_BYTES + field, Siege.number(data));
                    }
                    case 4 -> {
                        long ring = rings + (2L * peer + data.consumeInt(0, 1)) * Siege.RING;
                        int large = data.consumeBoolean() ? Integer.MIN_VALUE : 0;
                        memory.set(JAVA_INT, ring + 4L * data.consumeInt(0, 15), large | (int) Siege.number(data));
                    }
                    case 5, 6 -> siege.call(job.get(peer), peer == 0 ? data.consumeInt(0, RANKS - 1) : 0, data);
                    case 7, 8 -> siege.cut(job.get(peer).port, data.consumeInt(0, RANKS - 1), data);
                    default -> siege.run(20 * MILLISECOND);
                }
                memory.set(JAVA_LONG, dirty, memory.get(JAVA_LONG, dirty) | 1L << peer);
                memory.set(JAVA_LONG, DOORBELL, memory.get(JAVA_LONG, DOORBELL) | 1);
                siege.run(data.consumeBoolean() ? MILLISECOND : 0);
            }
        }
        siege.end();
    }
}
