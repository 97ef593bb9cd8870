package dev.belay.dataplane;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.Region;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;

/** A fabric that keeps to the letter of its contract, and fails any caller that does not. */
final class SimulatedFabric implements Fabric {
    private static final long READ_TIMEOUT = 30 * SimulatedNetwork.MILLISECOND;
    private static final int READS_AT_ONCE = 6;

    final String node;

    /** Takes the datagrams of a node that has no agent. */
    Consumer<byte[]> tap;

    private final SimulatedNetwork network;
    private final Runnable wake;
    private final long key;
    private final MemorySegment sendBuffer;
    private final MemorySegment receiveBuffer;
    private final Queue<Consumer<FabricListener>> events = new ArrayDeque<>();
    private final Map<Integer, Registration> regions = new HashMap<>();
    private final Set<Route> routes = new HashSet<>();
    private final int[] posted;
    private int keys;
    private int reads;
    private int watched;
    private int railsDown;
    private boolean closed;

    SimulatedFabric(SimulatedNetwork network, String node, Runnable wake) {
        this.network = network;
        this.node = node;
        this.wake = wake;
        key = network.random.nextLong();
        sendBuffer = Arena.ofAuto().allocate(network.datagramBytes);
        receiveBuffer = Arena.ofAuto().allocate(network.datagramBytes + 1);
        posted = new int[network.rails];
        network.fabrics.put(key, this);
    }

    int openRegions() {
        return regions.size();
    }

    /** Each port has one, until its memory is freed. */
    int watchedDescriptors() {
        return watched;
    }

    boolean isDown(int rail) {
        return (railsDown >> rail & 1) != 0;
    }

    /** The node's own port fails or comes back, and unlike a cut somewhere on the way, the agent is told. */
    void setRail(int rail, boolean up) {
        if (isDown(rail) == up) {
            railsDown ^= 1 << rail;
            raise(listener -> listener.onRail(rail, up));
        }
    }

    void arrive(int rail, byte[] datagram) {
        if (tap != null) {
            tap.accept(datagram);
            return;
        }
        raise(listener -> {
            MemorySegment.copy(datagram, 0, receiveBuffer, JAVA_BYTE, 1, datagram.length);
            listener.onDatagram(rail, receiveBuffer, 1, datagram.length);
        });
    }

    @Override
    public String kind() {
        return "simulated";
    }

    @Override
    public String description() {
        return kind();
    }

    @Override
    public int rails() {
        return network.rails;
    }

    @Override
    public int datagramBytes() {
        return network.datagramBytes;
    }

    @Override
    public String address() {
        return node;
    }

    @Override
    public long key() {
        return key;
    }

    @Override
    public PeerPath connect(String address, long peerKey) {
        Route route = new Route(peerKey);
        routes.add(route);
        return route;
    }

    @Override
    public Region register(MemorySegment memory) {
        Registration region = new Registration(memory, ++keys * MAX_RAILS);
        regions.put(region.key, region);
        return region;
    }

    @Override
    public MemorySegment sendBuffers() {
        return sendBuffer;
    }

    @Override
    public long claim(int rail) {
        return posted[rail] < network.workRequests ? 0 : NO_BUFFER;
    }

    @Override
    public void send(PeerPath path, int rail, int length) {
        Route route = (Route) path;
        if (posted[rail]++ >= network.workRequests || route.gone) {
            throw new AssertionError("A send with no work request, or on a path that is gone");
        }
        if (!closed) {
            byte[] datagram = new byte[length];
            MemorySegment.copy(sendBuffer, JAVA_BYTE, 0, datagram, 0, length);
            network.carry(this, route.peerKey, rail, datagram);
        }
    }

    @Override
    public int flush() {
        Arrays.fill(posted, 0);
        return 0;
    }

    @Override
    public boolean read(
            PeerPath path, int rail, long address, int sourceKey, Region into, long offset, int length, long token) {
        Route route = (Route) path;
        if (reads >= READS_AT_ONCE || route.dropped) {
            return false;
        }
        assertThat(length).isBetween(1, MAX_READ_BYTES);
        reads++;
        route.reads++;
        ((Registration) into).readers++;
        long delay = reachable(route, rail) == null ? READ_TIMEOUT : network.random.nextLong(1, 20 * network.latency);
        network.after(delay, () -> {
            ReadStatus status = closed || route.dropped
                    ? ReadStatus.ABORTED
                    : copy(
                            reachable(route, rail),
                            address,
                            sourceKey - rail,
                            into.memory().asSlice(offset, length));
            raise(listener -> {
                reads--;
                route.reads--;
                ((Registration) into).readers--;
                listener.onRead(token, status);
            });
        });
        return true;
    }

    /** The peer can go on reading for a while, as it can while a queue pair is torn down. */
    @Override
    public void drop(PeerPath path) {
        Route route = (Route) path;
        route.dropped = true;
        network.after(network.random.nextLong(SimulatedNetwork.MILLISECOND), () -> {
            if (route.reads > 0) {
                drop(route);
            } else {
                routes.remove(route);
                route.gone = true;
                raise(listener -> listener.onDropped(route));
            }
        });
    }

    @Override
    public int poll(FabricListener listener) {
        int handled = 0;
        for (; handled < 16 && !events.isEmpty(); handled++) {
            events.remove().accept(listener);
        }
        return handled;
    }

    @Override
    public void sleep(long timeoutNanos) {
        throw new UnsupportedOperationException("SimulatedAgent sleeps in virtual time");
    }

    @Override
    public void wakeUp() {
        wake.run();
    }

    @Override
    public void watch(int descriptor) {
        watched++;
    }

    @Override
    public void unwatch(int descriptor) {
        watched--;
    }

    /** Cuts it off from the network. Its reads still end, so that the engine can free its memory. */
    @Override
    public void close() {
        closed = true;
        network.fabrics.remove(key);
    }

    private void raise(Consumer<FabricListener> event) {
        events.add(event);
        wake.run();
    }

    private SimulatedFabric reachable(Route route, int rail) {
        SimulatedFabric holder = network.fabrics.get(route.peerKey);
        boolean open = holder != null
                && holder.routes.stream().anyMatch(back -> back.peerKey == key)
                && !network.isCut(this, holder, rail)
                && !network.isCut(holder, this, rail);
        return open ? holder : null;
    }

    private static ReadStatus copy(SimulatedFabric holder, long address, int key, MemorySegment into) {
        if (holder == null) {
            into.fill((byte) 0x5A);
            return ReadStatus.UNREACHABLE;
        }
        Registration source = holder.regions.get(key);
        long offset = source == null ? -1 : address - source.address();
        if (offset < 0 || offset > source.memory.byteSize() - into.byteSize()) {
            return ReadStatus.REFUSED;
        }
        MemorySegment.copy(source.memory, offset, into, 0, into.byteSize());
        return ReadStatus.OK;
    }

    private final class Route implements PeerPath {
        final long peerKey;
        boolean dropped;
        boolean gone;
        int reads;

        Route(long peerKey) {
            this.peerKey = peerKey;
        }

        @Override
        public int rails() {
            return network.rails;
        }

        @Override
        public int datagramBytes() {
            return network.datagramBytes;
        }
    }

    private final class Registration implements Region {
        final MemorySegment memory;
        final int key;
        int readers;

        Registration(MemorySegment memory, int key) {
            this.memory = memory;
            this.key = key;
        }

        @Override
        public MemorySegment memory() {
            return memory;
        }

        @Override
        public long address() {
            return (long) key << 32;
        }

        @Override
        public int key(int rail) {
            return key + rail;
        }

        @Override
        public void close() {
            assertThat(readers).as("reads into a region that is being closed").isZero();
            regions.remove(key);
        }
    }
}
