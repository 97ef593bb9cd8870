package dev.belay.dataplane.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.belay.dataplane.sys.SharedMemory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** A fabric under test, with a record of all that it has reported. The test's thread is its duty cycle. */
final class Node implements FabricListener, AutoCloseable {
    record Datagram(int rail, List<Byte> bytes) {}

    record RailEvent(int rail, boolean up) {}

    final Fabric fabric;
    final List<Datagram> datagrams = new ArrayList<>();
    final Map<Long, ReadStatus> reads = new LinkedHashMap<>();
    final List<RailEvent> railEvents = new ArrayList<>();
    final List<PeerPath> dropped = new ArrayList<>();
    private final List<SharedMemory> memories = new ArrayList<>();

    Node(FabricConfig config) throws IOException {
        fabric = Fabrics.open(config);
    }

    PeerPath connect(Node peer) throws IOException {
        return fabric.connect(peer.fabric.address(), peer.fabric.key());
    }

    Region zeroedRegion(long bytes) throws IOException {
        memories.add(SharedMemory.create("test", bytes));
        return fabric.register(memories.getLast().segment());
    }

    Region randomRegion(int bytes) throws IOException {
        Region region = zeroedRegion(bytes);
        region.memory().copyFrom(MemorySegment.ofArray(randomBytes(memories.size(), bytes)));
        return region;
    }

    /** Queues a datagram, and returns what its receiver should see; or null if no buffer is free. */
    Datagram send(PeerPath path, int rail, long seed, int length) {
        long offset = fabric.claim(rail);
        if (offset == Fabric.NO_BUFFER) {
            return null;
        }
        MemorySegment.copy(randomBytes(seed, length), 0, fabric.sendBuffers(), JAVA_BYTE, offset, length);
        Datagram datagram = copy(rail, fabric.sendBuffers(), offset, length);
        fabric.send(path, rail, length);
        return datagram;
    }

    int step() {
        return fabric.flush() + fabric.poll(this);
    }

    private static byte[] randomBytes(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    private static Datagram copy(int rail, MemorySegment buffer, long offset, int length) {
        List<Byte> bytes = new ArrayList<>(length);
        for (byte value : buffer.asSlice(offset, length).toArray(JAVA_BYTE)) {
            bytes.add(value);
        }
        return new Datagram(rail, bytes);
    }

    @Override
    public void onDatagram(int rail, MemorySegment buffer, long offset, int length) {
        datagrams.add(copy(rail, buffer, offset, length));
    }

    @Override
    public void onRead(long token, ReadStatus status) {
        if (reads.put(token, status) != null) {
            throw new AssertionError("Read " + token + " ended twice");
        }
    }

    @Override
    public void onRail(int rail, boolean up) {
        railEvents.add(new RailEvent(rail, up));
    }

    @Override
    public void onDropped(PeerPath path) {
        dropped.add(path);
    }

    @Override
    public void close() {
        fabric.close();
        memories.forEach(SharedMemory::close);
    }
}
