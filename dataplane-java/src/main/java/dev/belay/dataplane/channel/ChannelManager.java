package dev.belay.dataplane.channel;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.reliability.PacketPool;
import dev.belay.dataplane.reliability.Sequence;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Meters;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All peers and their channels. A duty cycle visits only those on one of its lists, however many there are. */
public final class ChannelManager {
    /** Times are in nanoseconds. {@code packets} bounds what all peers hold, for sending and again for receiving. */
    public record Limits(int sendWindow, int packets, long minTimeout, long maxTimeout, long peerTimeout) {}

    /** Timers are looked at no more often than this. */
    static final long TICK = 50_000;

    private static final int DEPARTED_LIMIT = 16_384;
    private static final Logger LOG = LoggerFactory.getLogger(ChannelManager.class);

    final Limits limits;
    final LinkListener listener;
    final long key;
    final PacketPool sendPool;
    final PacketPool receivePool;
    final Transmitter transmitter;
    final Chain<Channel> arriving;
    final Chain<Channel> ready = new Chain<>();

    // Scratch that all channels share.
    final Frame frame = new Frame();
    final FrameWriter writer = new FrameWriter();
    final long[] held = new long[Sequence.BITMAP_WORDS];

    int railsDown;

    private final Fabric fabric;
    private final Scheduler scheduler;
    private final Meters meters;
    private final Loopback loopback;
    private final Datagram[] incoming;
    private final Chain<Channel> timers = new Chain<>();
    private final Map<String, Peer> byNode = new TreeMap<>();
    private final Long2ObjectHashMap<Peer> byKey = new Long2ObjectHashMap<>();
    /** The next session of each peer that left, in case that it comes back without a restart. */
    private final LinkedHashMap<Long, Integer> departed = new LinkedHashMap<>();
    /** Lost channels whose path the fabric is still dropping. */
    private final Map<PeerPath, Channel> dropping = new HashMap<>();

    private long nextTimer = Scheduler.NEVER;

    public ChannelManager(Fabric fabric, Scheduler scheduler, Limits limits, Meters meters, LinkListener listener) {
        this.fabric = fabric;
        this.scheduler = scheduler;
        this.limits = limits;
        this.meters = meters;
        this.listener = listener;
        key = fabric.key();
        sendPool = new PacketPool(fabric.datagramBytes(), limits.packets());
        receivePool = new PacketPool(fabric.datagramBytes(), limits.packets());
        transmitter = new Transmitter(fabric, meters);
        arriving = new Chain<>(meters.level(Gauge.ARRIVING_LIST));
        loopback = new Loopback(meters, listener);
        incoming = new Datagram[fabric.rails()];
        Arrays.setAll(incoming, rail -> new Datagram());
    }

    /** Replaces the set of peers. */
    public void peers(Map<String, Endpoint> endpoints) {
        for (Peer peer : List.copyOf(byNode.values())) {
            Endpoint current = endpoints.get(peer.node);
            if (!peer.endpoint.equals(current)) {
                byNode.remove(peer.node);
                byKey.remove(peer.endpoint.key());
                end(peer, current == null ? Link.Loss.GONE : Link.Loss.RESTARTED);
                departed.put(peer.endpoint.key(), peer.session);
                if (departed.size() > DEPARTED_LIMIT) {
                    departed.pollFirstEntry();
                }
            }
        }
        endpoints.forEach((node, endpoint) -> {
            if (endpoint.key() != key && !byKey.containsKey(endpoint.key())) {
                int session = Objects.requireNonNullElse(departed.remove(endpoint.key()), 0);
                Peer peer = new Peer(node, endpoint, meters.forPeer(), session);
                byNode.put(node, peer);
                byKey.put(endpoint.key(), peer);
                if (session > 0) {
                    open(peer).announce();
                }
            }
        });
    }

    /** The current channel to a node, or null if it is no peer. */
    public @Nullable Channel channel(String node) {
        Peer peer = byNode.get(node);
        return peer == null ? null : open(peer);
    }

    public Link loopback() {
        return loopback;
    }

    /** The channels of the peers that have been spoken to, by node name. */
    public List<Channel> channels() {
        return byNode.values().stream()
                .map(peer -> peer.channel)
                .filter(Objects::nonNull)
                .toList();
    }

    public int peerCount() {
        return byNode.size();
    }

    /** Ends a session in which the peer has failed to answer, and starts the next. */
    public void giveUp(Channel channel) {
        if (!channel.isLost()) {
            end(channel.peer, Link.Loss.SILENT);
            open(channel.peer).announce();
        }
    }

    public void onDatagram(int rail, MemorySegment buffer, long offset, int length) {
        Datagram datagram = incoming[rail].wrap(buffer, offset, length);
        if (length > fabric.datagramBytes() || !datagram.isWhole()) {
            meters.count(Counter.DROPPED_MALFORMED);
            return;
        }
        Peer peer = datagram.receiver() == key ? byKey.get(datagram.sender()) : null;
        if (peer == null) {
            meters.count(Counter.DROPPED_FOREIGN);
            return;
        }
        if (datagram.session() - peer.session > 0) {
            end(peer, Link.Loss.STARTED_OVER);
            peer.session = datagram.session();
        }
        if (datagram.session() == peer.session) {
            open(peer).onDatagram(datagram, rail);
        } else {
            open(peer).onStale(rail);
        }
    }

    public void onRail(int rail, boolean up) {
        railsDown = up ? railsDown & ~(1 << rail) : railsDown | 1 << rail;
    }

    public void onDropped(PeerPath path) {
        Channel channel = dropping.remove(path);
        if (channel != null) {
            listener.onFenced(channel);
            Peer peer = byKey.get(channel.peer.endpoint.key());
            if (peer != null && peer.channel != null) {
                ready.add(peer.channel.readyNode);
            }
        }
    }

    /** Delivers for the peers on the arriving list. Call it after each poll of the fabric. */
    public void deliver() {
        for (Channel channel = arriving.poll(); channel != null; channel = arriving.poll()) {
            channel.deliverHeld();
            ready.add(channel.readyNode);
        }
    }

    /** Runs timers and sends. Returns how much work it did. */
    public int send() {
        long now = now();
        if (now >= nextTimer) {
            runTimers(now);
        }
        int work = transmitter.drain() + loopback.pump();
        for (Channel channel = ready.poll(); channel != null; channel = ready.poll()) {
            channel.pump(now);
            watch(channel, now);
            work++;
        }
        return work;
    }

    /** When {@link #send} next has something to do, unless a datagram comes first. */
    public long deadline() {
        return transmitter.isBackedUp() ? Math.min(nextTimer, now() + TICK) : nextTimer;
    }

    /** Whether every peer has all that was sent to it. */
    public boolean isDrained() {
        return loopback.extensionWindow.isEmpty() && channels().stream().allMatch(Channel::isDrained);
    }

    long now() {
        return scheduler.now();
    }

    /** Makes the path, which may block, once the last one to that peer is gone. */
    void connect(Peer peer) {
        Endpoint endpoint = peer.endpoint;
        if (peer.connecting || dropping.values().stream().anyMatch(old -> old.peer.endpoint.equals(endpoint))) {
            return;
        }
        peer.connecting = true;
        scheduler.block(
                () -> fabric.connect(endpoint.address(), endpoint.key()),
                path -> {
                    peer.connecting = false;
                    if (peer.channel == null) {
                        fabric.drop(path);
                    } else {
                        peer.channel.connected(path);
                    }
                },
                failure -> {
                    peer.connecting = false;
                    scheduler.log(() ->
                            LOG.warn("Cannot reach node {} at {}: {}", peer.node, endpoint, failure.getMessage()));
                    // It is tried again when there is something new to send.
                    if (peer.channel != null && !peer.channel.extensionWindow.isEmpty()) {
                        end(peer, Link.Loss.UNREACHABLE);
                    }
                });
    }

    private Channel open(Peer peer) {
        if (peer.channel == null) {
            peer.channel = new Channel(this, peer, peer.session);
        }
        return peer.channel;
    }

    private void end(Peer peer, Link.Loss loss) {
        Channel channel = peer.channel;
        if (channel == null) {
            return;
        }
        scheduler.log(() -> LOG.info("Node {} {}", peer.node, loss.words()));
        peer.channel = null;
        peer.session++;
        peer.meters.count(Counter.SESSIONS_LOST);
        PeerPath path = channel.path();
        channel.abandon();
        listener.onLost(channel, loss);
        if (path == null) {
            listener.onFenced(channel);
        } else {
            dropping.put(path, channel);
            fabric.drop(path);
        }
    }

    private void runTimers(long now) {
        nextTimer = Scheduler.NEVER;
        for (int left = timers.size(); left > 0; left--) {
            Channel channel = requireNonNull(timers.poll());
            if (channel.isSilent(now)) {
                giveUp(channel);
            } else if (channel.deadline() <= now) {
                ready.add(channel.readyNode);
            } else {
                watch(channel, now);
            }
        }
    }

    private void watch(Channel channel, long now) {
        long deadline = channel.deadline();
        if (deadline != Scheduler.NEVER) {
            timers.add(channel.timerNode);
            nextTimer = Math.min(nextTimer, Math.max(deadline, now + TICK));
        }
    }
}
