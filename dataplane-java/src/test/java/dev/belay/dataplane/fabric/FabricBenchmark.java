package dev.belay.dataplane.fabric;

import dev.belay.dataplane.sys.SharedMemory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * Measures a bare fabric, with no protocol above it. Arguments: seconds for each measurement, the number of 1 MiB slots
 * on each side, and for verbs the two devices.
 */
public final class FabricBenchmark implements FabricListener {
    private static final int SLOT = 1 << 20;

    private final Fabric fabric;
    private final Region[] slots;
    private final CRC32C crc = new CRC32C();
    private long datagrams;
    private long reads;
    private long expectedCrc;

    private FabricBenchmark(FabricConfig config, int count) throws IOException {
        fabric = Fabrics.open(config);
        SharedMemory pool = SharedMemory.create("benchmark", (long) count * SLOT);
        pool.populate(0, pool.segment().byteSize());
        slots = new Region[count];
        for (int slot = 0; slot < count; slot++) {
            slots[slot] = fabric.register(pool.segment().asSlice((long) slot * SLOT, SLOT));
        }
    }

    public static void main(String[] arguments) throws IOException {
        long nanos = Long.parseLong(arguments[0]) * 1_000_000_000;
        FabricBenchmark[] sides = new FabricBenchmark[2];
        for (int side = 0; side < 2; side++) {
            FabricConfig config = arguments.length == 2
                    ? FabricConfig.defaults().withKind(FabricConfig.Kind.SOCKETS)
                    : FabricConfig.defaults().withVerbs(List.of(arguments[2 + side]), List.of());
            sides[side] = new FabricBenchmark(config, Integer.parseInt(arguments[1]));
        }
        PeerPath forth = sides[0].fabric.connect(sides[1].fabric.address(), sides[1].fabric.key());
        sides[1].fabric.connect(sides[0].fabric.address(), sides[0].fabric.key());
        System.out.println(sides[0].fabric.description());
        for (int round = 0; round < 3; round++) {
            System.out.printf(
                    "verified 1 MiB reads %.0f MB/s; 64 B from send to poll, on one thread, median %.1f us%n",
                    sides[0].pull(forth, sides[1], nanos), sides[0].latency(forth, sides[1]));
        }
    }

    private double pull(PeerPath path, FabricBenchmark holder, long nanos) {
        Arrays.stream(holder.slots).forEach(slot -> slot.memory().fill((byte) 7));
        expectedCrc = checksum(holder.slots[0]);
        reads = 0;
        long start = System.nanoTime();
        for (long started = 0; reads < started || System.nanoTime() - start < nanos; ) {
            while (System.nanoTime() - start < nanos && started - reads < slots.length) {
                int slot = (int) (started % slots.length);
                Region source = holder.slots[slot];
                if (!fabric.read(path, 0, source.address(), source.key(0), slots[slot], 0, SLOT, slot)) {
                    break;
                }
                started++;
            }
            if (fabric.flush() + fabric.poll(this) == 0) {
                fabric.sleep(1_000_000);
            }
        }
        return reads * SLOT * 1e3 / (double) (System.nanoTime() - start);
    }

    private double latency(PeerPath path, FabricBenchmark receiver) {
        long[] times = new long[10_000];
        for (int i = 0; i < times.length; i++) {
            long seen = receiver.datagrams;
            long start = System.nanoTime();
            fabric.claim(0);
            fabric.send(path, 0, 64);
            fabric.flush();
            while (receiver.datagrams == seen) {
                if (receiver.fabric.poll(receiver) == 0) {
                    receiver.fabric.sleep(1_000_000);
                }
            }
            times[i] = System.nanoTime() - start;
            fabric.poll(this);
        }
        Arrays.sort(times);
        return (double) times[times.length / 2] / 1e3;
    }

    private long checksum(Region slot) {
        crc.reset();
        crc.update(slot.memory().asByteBuffer());
        return crc.getValue();
    }

    @Override
    public void onDatagram(int rail, MemorySegment buffer, long offset, int length) {
        datagrams++;
    }

    @Override
    public void onRead(long token, ReadStatus status) {
        if (status != ReadStatus.OK || (expectedCrc != checksum(slots[(int) token]))) {
            throw new IllegalStateException("A read ended " + status + ", or with wrong bytes");
        }
        reads++;
    }

    @Override
    public void onRail(int rail, boolean up) {}

    @Override
    public void onDropped(PeerPath path) {}
}
