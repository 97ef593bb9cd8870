package dev.belay.dataplane.vc;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.channel.ChannelManager;
import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Meters;
import dev.belay.dataplane.transfer.Reader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All ports of this agent: it polls them, finds each VC its link, and hands frames to their VCs. */
public final class Router {
    /** {@code recordedBytes} bounds the messages to one rank that cross one cut; {@code linger} is in nanoseconds. */
    public record Limits(int ringBytes, long recordedBytes, long linger) {}

    public static final int MAX_RANKS = 1 << 20;

    private record Departure(long incarnation, long rank) {}

    private static final int DEPARTED_LIMIT = 16_384;
    private static final long FIRST_RETRY = 1_000_000;
    private static final long LAST_RETRY = 100_000_000;
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);

    final Fabric fabric;
    final Scheduler scheduler;
    final Reader reader;
    final Limits limits;
    final Meters meters;
    final Chain<Port> toWake = new Chain<>();

    private final ChannelManager channels;
    private final Map<Long, Incarnation> incarnations = new HashMap<>();
    private final List<Port> ports = new ArrayList<>();
    /** Closed ports that still send, in order of their deadlines. */
    private final ArrayDeque<Port> lingering = new ArrayDeque<>();

    /** The last ranks whose ports were freed, so that a late sender is not told to ask again for ever. */
    private final LinkedHashSet<Departure> departed = new LinkedHashSet<>();

    private final Long2ObjectHashMap<OutboundVc> outbound = new Long2ObjectHashMap<>();
    private final Map<Link, Long2ObjectHashMap<InboundVc>> inbound = new HashMap<>();
    /** VCs whose receiver has no known place or no port yet. */
    private final Chain<OutboundVc> unplaced = new Chain<>();

    private long retryAt = Scheduler.NEVER;
    private long retryDelay = FIRST_RETRY;
    private long ids;

    public Router(
            Fabric fabric, Scheduler scheduler, ChannelManager channels, Reader reader, Limits limits, Meters meters) {
        this.fabric = fabric;
        this.scheduler = scheduler;
        this.channels = channels;
        this.reader = reader;
        this.limits = limits;
        this.meters = meters;
    }

    /** From any thread; it may block. An earlier port of the same rank and incarnation is closed. */
    public RankPort open(long incarnation, int rank, int ranks) throws IOException {
        if (ranks > MAX_RANKS || rank < 0 || rank >= ranks) {
            throw new IllegalArgumentException(
                    "There is no rank %d in a job of %d, which may have %d at most".formatted(rank, ranks, MAX_RANKS));
        }
        PortMemory memory = new PortMemory(ranks, limits.ringBytes());
        try {
            fabric.watch(memory.bell.descriptor());
        } catch (IOException e) {
            memory.free();
            throw e;
        }
        Port port = new Port(this, memory, incarnation, rank);
        scheduler.post(() -> add(port));
        return new RankPort(port);
    }

    public void route(long id, Map<Integer, String> nodeByRank, String thisNode) {
        Incarnation incarnation = incarnations.get(id);
        if (incarnation != null) {
            List<Integer> moved = new ArrayList<>();
            nodeByRank.forEach((rank, node) -> {
                String before = incarnation.nodeByRank.put(rank, node);
                if (before != null && !before.equals(node)) {
                    moved.add(rank);
                }
            });
            incarnation.thisNode = thisNode;
            for (Port port : List.copyOf(incarnation.ports.values())) {
                if (!incarnation.isElsewhere(port.rank)) {
                    moved.forEach(rank -> port.follow(rank, linkTo(incarnation, rank)));
                }
            }
            retrySoon();
        }
    }

    /** Something has changed that may let waiting VCs connect. */
    public void retrySoon() {
        retryDelay = FIRST_RETRY;
        retryAt = unplaced.isEmpty() ? Scheduler.NEVER : scheduler.now();
    }

    /** Takes what ranks have written, and runs timers. Returns how much work it did. */
    public int poll() {
        int work = 0;
        for (int i = 0; i < ports.size(); i++) {
            work += ports.get(i).poll() ? 1 : 0;
        }
        long now = scheduler.now();
        if (now >= retryAt) {
            retryAt = Scheduler.NEVER;
            retryDelay = Math.min(2 * retryDelay, LAST_RETRY);
            for (int left = unplaced.size(); left > 0; left--) {
                connect(requireNonNull(unplaced.poll()));
            }
        }
        while (!lingering.isEmpty() && now >= lingering.getFirst().lingerUntil) {
            Port port = lingering.removeFirst();
            scheduler.log(
                    () -> LOG.info("Rank {} has left, and some of its last messages found no receiver", port.rank));
            port.abort();
        }
        return work;
    }

    /** Wakes the ranks that sleep and have news. Returns how many have news. */
    public int wakeRanks() {
        int count = toWake.size();
        for (Port port = toWake.poll(); port != null; port = toWake.poll()) {
            port.memory.wakeRank();
        }
        return count;
    }

    /** Asks ranks to end the coming sleep when they write. Returns false if one already has. */
    public boolean prepareSleep() {
        for (int i = 0; i < ports.size(); i++) {
            Port port = ports.get(i);
            port.memory.announceSleep();
            if (!port.isClosed() && port.memory.isRung()) {
                return false;
            }
        }
        return true;
    }

    public long deadline() {
        return lingering.isEmpty() ? retryAt : Math.min(retryAt, lingering.getFirst().lingerUntil);
    }

    public void onFrame(Link link, Frame frame) {
        Vc vc = switch (frame.type()) {
            case UNPAUSE, REFUSE, CREDIT, LANE_DONE, RESET, LEFT -> outbound.get(frame.id());
            default -> inbound.containsKey(link) ? inbound.get(link).get(frame.id()) : null;
        };
        if (vc == null && frame.type() == FrameType.CONNECT) {
            onConnect(link, frame);
        } else if (vc == null || !link.equals(vc.link)) {
            link.meters().count(Counter.DROPPED_STALE);
        } else if (!vc.onFrame(frame)) {
            link.meters().count(Counter.DROPPED_MALFORMED);
            vc.abort(VcError.CORRUPT);
        }
    }

    public void onLost(Link link, Link.Loss loss) {
        Long2ObjectHashMap<InboundVc> receiving = inbound.remove(link);
        if (receiving != null) {
            List.copyOf(receiving.values()).forEach(vc -> vc.end(VcError.of(loss)));
        }
        List.copyOf(outbound.values()).stream()
                .filter(vc -> link.equals(vc.link))
                .forEach(vc -> vc.onLost(loss));
    }

    /** The states of the VCs that ranks of this node send on, by the receiver's node; "" if that is not known. */
    public Map<String, Map<VcState, Integer>> states() {
        Map<String, Map<VcState, Integer>> states = new HashMap<>();
        for (Port port : ports) {
            for (OutboundVc vc : port.outbounds()) {
                if (vc.sent() == 0) {
                    continue;
                }
                String node = port.incarnation.nodeByRank.getOrDefault(vc.peer, "");
                states.computeIfAbsent(node, key -> new EnumMap<>(VcState.class))
                        .merge(vc.state(), 1, Integer::sum);
            }
        }
        return states;
    }

    /** How many VCs ranks of this node receive on. */
    public long receiving() {
        return inbound.values().stream().mapToLong(Map::size).sum();
    }

    /** Closes every port, with or without lingering. */
    public void closePorts(boolean linger) {
        List.copyOf(ports).forEach(linger ? Port::close : Port::abort);
    }

    /** Whether every port has been closed and has let go of its memory. */
    public boolean isEmpty() {
        return ports.isEmpty();
    }

    long nextId() {
        return ++ids;
    }

    @Nullable
    OutboundVc outbound(long id) {
        return outbound.get(id);
    }

    void add(OutboundVc vc) {
        outbound.put(vc.id, vc);
        retryDelay = unplaced.isEmpty() ? FIRST_RETRY : retryDelay;
        connect(vc);
    }

    void retry(OutboundVc vc) {
        unplaced.add(vc.retryNode);
        retryAt = Math.min(retryAt, scheduler.now() + retryDelay);
    }

    void forget(Vc vc) {
        if (vc instanceof OutboundVc) {
            outbound.remove(vc.id);
        } else if (inbound.containsKey(vc.link)) {
            inbound.get(vc.link).remove(vc.id);
        }
    }

    void linger(Port port) {
        port.lingerUntil = scheduler.now() + limits.linger();
        lingering.add(port);
    }

    void remove(Port port) {
        ports.remove(port);
        lingering.remove(port);
        if (port.incarnation.ports.remove(port.rank, port) && port.isFinal()) {
            departed.add(new Departure(port.incarnation.id, port.rank));
            if (departed.size() > DEPARTED_LIMIT) {
                departed.removeFirst();
            }
        }
        if (port.incarnation.ports.isEmpty()) {
            incarnations.remove(port.incarnation.id, port.incarnation);
        }
    }

    private void add(Port port) {
        port.incarnation = incarnations.computeIfAbsent(port.incarnation.id, id -> port.incarnation);
        ports.add(port);
        Port earlier = port.incarnation.ports.put(port.rank, port);
        if (earlier != null) {
            earlier.abort();
        }
        retrySoon();
    }

    private void connect(OutboundVc vc) {
        Incarnation incarnation = vc.port.incarnation;
        Link link = incarnation.isElsewhere(vc.port.rank) ? null : linkTo(incarnation, vc.peer);
        if (link == null) {
            retry(vc);
        } else {
            vc.connectOver(link);
        }
    }

    private @Nullable Link linkTo(Incarnation incarnation, int rank) {
        String node = incarnation.nodeByRank.get(rank);
        return node == null ? null : node.equals(incarnation.thisNode) ? channels.loopback() : channels.channel(node);
    }

    private void onConnect(Link link, Frame frame) {
        long source = frame.field(1);
        long target = frame.field(2);
        Incarnation incarnation = incarnations.get(frame.field(0));
        Port port = incarnation == null || target != (int) target ? null : incarnation.ports.get((int) target);
        if (port == null && departed.contains(new Departure(frame.field(0), target))) {
            link.send(FrameType.LEFT, frame.id(), VcError.RANK_LEFT.code);
        } else if (port == null || port.hasMoved() || port.isConnectedElsewhere((int) source, link)) {
            link.send(FrameType.REFUSE, frame.id());
        } else if (port.isClosed()) {
            link.send(port.farewellTo((int) source), frame.id(), VcError.RANK_LEFT.code);
        } else if (source < 0 || source >= port.memory.ranks) {
            link.meters().count(Counter.DROPPED_MALFORMED);
            link.send(FrameType.RESET, frame.id(), VcError.CORRUPT.code);
        } else if (frame.field(3) != limits.ringBytes()) {
            link.send(FrameType.RESET, frame.id(), VcError.RINGS_DIFFER.code);
        } else if (port.connect(link, frame.id(), (int) source, frame.field(4))) {
            inbound.computeIfAbsent(link, key -> new Long2ObjectHashMap<>())
                    .put(frame.id(), port.inbound((int) source));
        } else {
            link.send(FrameType.RESET, frame.id(), VcError.PEER_RESTARTED.code);
        }
    }
}
