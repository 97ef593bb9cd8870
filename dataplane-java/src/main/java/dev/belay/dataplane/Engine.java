package dev.belay.dataplane;

import dev.belay.dataplane.channel.Channel;
import dev.belay.dataplane.channel.ChannelManager;
import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.channel.LinkListener;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.reliability.Sequence;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Meters;
import dev.belay.dataplane.transfer.Reader;
import dev.belay.dataplane.vc.Router;
import dev.belay.dataplane.vc.VcState;
import java.lang.foreign.MemorySegment;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The whole protocol without a thread: {@link DataPlane} and the simulation both step it. */
final class Engine implements FabricListener, LinkListener {
    /** A loan outlasts the wait for its offer and every retry of its reads. */
    private static final int LOAN_TIMEOUTS = 5;

    final Router router;

    private final Fabric fabric;
    private final Tuning tuning;
    private final Meters meters = new Meters();
    private final ChannelManager channels;
    private final Reader reader;
    private final Puller puller;
    private final Lender lender;
    private Pacer.Turn turn = Pacer.Turn.NOBODY;

    Engine(Fabric fabric, Scheduler scheduler, Tuning tuning, ChunkSource chunks) {
        this.fabric = fabric;
        this.tuning = tuning;
        ChannelManager.Limits channelLimits = new ChannelManager.Limits(
                tuning.sendWindow(),
                tuning.packets(),
                tuning.minTimeout().toNanos(),
                tuning.maxTimeout().toNanos(),
                tuning.peerTimeout().toNanos());
        Router.Limits vcLimits = new Router.Limits(
                tuning.ringBytes(), tuning.recordedBytes(), tuning.linger().toNanos());
        long pullTimeout = tuning.pullTimeout().toNanos();
        channels = new ChannelManager(fabric, scheduler, channelLimits, meters, this);
        reader = new Reader(fabric);
        puller = new Puller(scheduler, reader, meters, pullTimeout);
        lender = new Lender(scheduler, channels, chunks, fabric.rails(), LOAN_TIMEOUTS * pullTimeout);
        router = new Router(fabric, scheduler, channels, reader, vcLimits, meters);
    }

    /** One duty cycle. Returns how much work it did. */
    int cycle() {
        // What ranks have written leaves first, since even an empty poll of the fabric may cost a system call.
        int rung = router.poll();
        int sent = rung > 0 ? channels.send() : 0;
        int datagrams = rung > 0 ? fabric.flush() : 0;
        int arrived = fabric.poll(this);
        channels.deliver();
        int woken = router.wakeRanks();
        puller.expire();
        lender.expire();
        int work = rung + sent + datagrams + arrived + reader.pump() + channels.send() + fabric.flush();
        woken += router.wakeRanks();
        if (woken > 0) {
            turn = Pacer.Turn.RANK;
        } else if (datagrams == 1 && arrived == 0) {
            turn = Pacer.Turn.PEER;
        } else if (rung > 0) {
            turn = Pacer.Turn.AGENT;
        } else {
            turn = work > 0 ? Pacer.Turn.BACKGROUND : Pacer.Turn.NOBODY;
        }
        return work;
    }

    /** Who has the next move after the last cycle. */
    Pacer.Turn turn() {
        return turn;
    }

    /** When the next cycle is due after one that did no work, unless something happens first. */
    long deadline() {
        return Math.min(
                Math.min(channels.deadline(), router.deadline()), Math.min(puller.deadline(), lender.deadline()));
    }

    void peers(Map<String, Endpoint> endpoints) {
        channels.peers(endpoints);
        router.retrySoon();
    }

    void pull(String node, ChunkKey key, Region into, int length, CompletableFuture<Void> result) {
        puller.pull(node, channels.channel(node), key, into, length, result);
    }

    /** Whether no port is left, and peers have all that was sent to them. */
    boolean isDrained() {
        return router.isEmpty() && channels.isDrained();
    }

    /** Ends every pull and loan. The fabric must be closed. */
    void abandon() {
        puller.abandon();
        lender.abandon();
    }

    DataPlaneStats stats() {
        Map<String, Map<VcState, Integer>> states = router.states();
        Map<String, DataPlaneStats.PeerStats> peers = new TreeMap<>();
        Map<VcState, Integer> vcs = sum(states.values());
        long ends = vcs.values().stream().mapToLong(count -> count).sum();
        for (Channel channel : channels.channels()) {
            peers.put(
                    channel.node(),
                    new DataPlaneStats.PeerStats(
                            channel.path() == null ? 0 : Integer.bitCount(channel.liveRails()),
                            channel.path() == null ? 0 : channel.downRails(),
                            channel.congestionWindow(),
                            channel.meters().counters(),
                            channel.meters().depths(gauge -> limit(gauge, 1, ends)),
                            channel.roundTripNanos(),
                            sum(List.of(states.getOrDefault(channel.node(), Map.of())))));
        }
        double roundTrip = peers.values().stream()
                .mapToLong(DataPlaneStats.PeerStats::roundTripNanos)
                .filter(nanos -> nanos > 0)
                .average()
                .orElse(0);
        return new DataPlaneStats(
                fabric.kind(),
                fabric.rails(),
                meters.counters(),
                meters.depths(gauge -> limit(gauge, Math.max(1, channels.peerCount()), ends)),
                (long) roundTrip,
                vcs,
                Collections.unmodifiableMap(peers));
    }

    @Override
    public void onDatagram(int rail, MemorySegment buffer, long offset, int length) {
        channels.onDatagram(rail, buffer, offset, length);
    }

    @Override
    public void onRead(long token, ReadStatus status) {
        reader.onRead(token, status);
    }

    @Override
    public void onRail(int rail, boolean up) {
        channels.onRail(rail, up);
    }

    @Override
    public void onDropped(PeerPath path) {
        channels.onDropped(path);
    }

    @Override
    public void onFrame(Link link, Frame frame) {
        switch (frame.type()) {
            case PULL -> lender.onPull((Channel) link, frame);
            case DONE -> lender.onDone(link, frame);
            case OFFER, LACK -> puller.onFrame(link, frame);
            default -> router.onFrame(link, frame);
        }
    }

    @Override
    public void onLost(Link link, Link.Loss loss) {
        puller.onLost(link, loss);
        router.onLost(link, loss);
    }

    @Override
    public void onFenced(Link link) {
        lender.onFenced(link);
    }

    /** The bound on a window or queue with this many peers, and this many VCs that send. */
    private long limit(Gauge gauge, long peers, long sending) {
        return switch (gauge) {
            case SEND_WINDOW -> peers * tuning.sendWindow();
            case UNACKED_QUEUE, EXTENSION_SEND_QUEUE -> Math.min(peers * tuning.sendWindow(), tuning.packets() + peers);
            case RECEIVE_WINDOW -> Math.min(peers * Sequence.SPAN, tuning.packets());
            // A place for each end of a VC and each loan, and two for each pull.
            case EXTENSION_WINDOW -> sending + router.receiving() + peers * Lender.LIMIT + 2L * Puller.LIMIT;
            case ARRIVING_LIST -> peers;
            case PAUSED_QUEUE -> Math.max(1, sending) * tuning.ringBytes();
            case PULLS -> Puller.LIMIT;
            case LOANS -> peers * Lender.LIMIT;
            case READ_QUEUE -> (Puller.LIMIT + router.receiving()) * Reader.PIECES_PER_OFFER;
        };
    }

    private static Map<VcState, Integer> sum(Collection<Map<VcState, Integer>> parts) {
        Map<VcState, Integer> total = new EnumMap<>(VcState.class);
        for (VcState state : VcState.values()) {
            total.put(
                    state,
                    parts.stream().mapToInt(part -> part.getOrDefault(state, 0)).sum());
        }
        return Collections.unmodifiableMap(total);
    }
}
