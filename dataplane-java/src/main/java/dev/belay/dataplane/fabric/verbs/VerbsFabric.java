package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.fabric.core.AbstractFabric;
import dev.belay.dataplane.fabric.core.FabricAddress;
import dev.belay.dataplane.fabric.core.ReadConnection;
import dev.belay.dataplane.fabric.core.Reader;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.fabric.core.Threads;
import dev.belay.dataplane.verbs.AddressHandle;
import dev.belay.dataplane.verbs.Device;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A fabric of one RDMA port for each rail. */
final class VerbsFabric extends AbstractFabric<VerbsPeer> {
    private static final Logger log = LoggerFactory.getLogger(VerbsFabric.class);
    private static final long RAIL_SEND_BYTES = DatagramQueue.SENDS * DatagramQueue.SEND_STRIDE;

    /** Closed in reverse: threads, then queue pairs, handles and regions, then queues, and devices last. */
    private final Resources resources = new Resources();

    private final Map<String, Device> devices = new HashMap<>();
    private final Set<VerbsRegion> regions = ConcurrentHashMap.newKeySet();
    private final List<RailKeeper> keepers = new ArrayList<>();
    private final MemorySegment sendBuffers;
    private final Rail[] rails;
    private final Responders responders;
    private final String description;
    private final int datagramBytes;

    /** The keeper's. */
    private long lastAttempt;

    VerbsFabric(FabricConfig config, List<PortChoice> choices, String reason) throws IOException {
        super(config);
        description = choices.stream()
                .map(PortChoice::toString)
                .collect(Collectors.joining(", ", "verbs on ", " (" + reason + ")"));
        datagramBytes = choices.stream()
                .mapToInt(choice -> Objects.requireNonNull(choice.port()).mtuBytes())
                .reduce(config.datagramLimit(), Math::min);
        rails = new Rail[choices.size()];
        sendBuffers = resources.add(Arena.ofShared()).allocate(rails.length * RAIL_SEND_BYTES, 4096);
        try {
            openRails(config.withDatagramBytes(datagramBytes), choices);
            ExecutorService workers = Threads.pool("belay-connect");
            responders = resources.add(new Responders(config.servedConnections(), workers));
            resources.add(workers);
            Arrays.stream(rails).forEach(rail -> keepers.add(new RailKeeper(this, rail, workers)));
            HandshakeListener.start(this, rails, responders, resources);
        } catch (IOException e) {
            close();
            throw e;
        }
        start();
    }

    private void openRails(FabricConfig config, List<PortChoice> choices) throws IOException {
        List<LocalPort> ports = new ArrayList<>();
        for (PortChoice choice : choices) {
            Device device = devices.get(choice.device());
            if (device == null) {
                device = resources.add(Device.open(choice.device()));
                devices.put(choice.device(), device);
            }
            ports.add(new LocalPort(device, choice, config));
        }
        resources.add(() -> regions.forEach(VerbsRegion::close));
        resources.add(() -> peers().forEach(VerbsPeer::release));
        for (int index = 0; index < rails.length; index++) {
            MemorySegment buffers = sendBuffers.asSlice(index * RAIL_SEND_BYTES, RAIL_SEND_BYTES);
            rails[index] = new Rail(index, ports.get(index), buffers, config, this::wakeKeeper, resources);
            watchRail(rails[index].queue.descriptor(), 1 << index);
        }
    }

    @Override
    public String kind() {
        return "verbs";
    }

    @Override
    public String description() {
        return description;
    }

    @Override
    public int rails() {
        return rails.length;
    }

    @Override
    public int datagramBytes() {
        return datagramBytes;
    }

    @Override
    protected List<String> railAddresses() {
        return Arrays.stream(rails).map(rail -> rail.address.toString()).toList();
    }

    @Override
    protected VerbsPeer newPeer(FabricAddress address, long key) throws IOException {
        List<RailAddress> remotes = address.commonRails(rails.length, RailAddress.FIELDS, RailAddress::parse);
        var peer = new VerbsPeer(address.id(), key, remotes, Math.min(datagramBytes, address.datagramBytes()));
        List<String> unrouted = new ArrayList<>();
        for (int rail = 0; rail < remotes.size(); rail++) {
            try {
                peer.resolve(rails[rail]);
            } catch (IOException e) {
                unrouted.add(e.getMessage());
            }
        }
        if (unrouted.size() == remotes.size()) {
            throw new IOException("No rail reaches " + address + ": " + String.join("; ", unrouted)
                    + ". Check that the node is up, and that both ends' GIDs are on one network");
        }
        if (!unrouted.isEmpty()) {
            log.warn("Some rails do not reach {} yet: {}", peer, String.join("; ", unrouted));
        }
        return peer;
    }

    @Override
    protected Region newRegion(MemorySegment memory) throws IOException {
        return new VerbsRegion(memory, rails, regions);
    }

    @Override
    public MemorySegment sendBuffers() {
        return sendBuffers;
    }

    @Override
    public long claim(int rail) {
        long offset = rails[rail].datagrams.claim();
        return offset == NO_BUFFER ? NO_BUFFER : rail * RAIL_SEND_BYTES + offset;
    }

    @Override
    public void send(PeerPath path, int rail, int length) {
        VerbsPeer peer = (VerbsPeer) path;
        checkSend(peer, rail, length);
        if (!peer.isDropped() && rails[rail].up && rails[rail].datagrams.isReady()) {
            // Read only once the queue pair is known to be ready: while it is broken, the keeper destroys handles.
            AddressHandle handle = peer.handle(rail);
            if (handle != null) {
                int queuePair = peer.addresses.get(rail).datagramQueuePair();
                peer.lastSend[rail] = rails[rail].datagrams.send(handle, queuePair, length);
            }
        }
    }

    @Override
    protected int flushRails() {
        int work = 0;
        for (Rail rail : rails) {
            work += rail.datagrams.flush();
        }
        return work;
    }

    @Override
    protected int pollRails(FabricListener listener) {
        int work = 0;
        for (Rail rail : rails) {
            work += rail.poll(listener);
        }
        return work;
    }

    @Override
    public void sleep(long timeoutNanos) {
        flush();
        for (Rail rail : rails) {
            if (!rail.readyToSleep()) {
                return;
            }
        }
        int notified = await(timeoutNanos);
        for (Rail rail : rails) {
            if ((notified & 1 << rail.index) != 0) {
                rail.queue.acknowledge();
                if (rail.dead) {
                    // The channel of a device that is gone is readable for ever.
                    unwatch(rail.queue.descriptor());
                }
            }
        }
    }

    @Override
    protected Reader newReader(ReadConnection connection) {
        return new RcReader(connection, rails[connection.rail()], credentialsFor(connection.peer()), ++lastAttempt);
    }

    @Override
    protected boolean release(VerbsPeer peer) {
        boolean done = responders.revoke(peer);
        for (int rail = 0; rail < peer.rails(); rail++) {
            done &= rails[rail].dead || rails[rail].datagrams.hasCompleted(peer.lastSend[rail]);
        }
        if (done) {
            peer.release();
        }
        return done;
    }

    @Override
    protected void maintain(long now) {
        for (Device device : devices.values()) {
            for (Device.Event event = device.nextEvent(); event != null; event = device.nextEvent()) {
                for (Rail rail : rails) {
                    if (rail.port.device.equals(device)) {
                        keepers.get(rail.index).onEvent(event, now);
                    }
                }
            }
        }
        keepers.forEach(keeper -> keeper.maintain(now));
    }

    @Override
    protected void closeRails() {
        resources.close();
    }
}
