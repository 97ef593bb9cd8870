package dev.belay.dataplane.channel;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.reliability.Packet;
import dev.belay.dataplane.reliability.ReceiveWindow;
import dev.belay.dataplane.reliability.RoundTrip;
import dev.belay.dataplane.reliability.SendWindow;
import dev.belay.dataplane.reliability.Sequence;
import dev.belay.dataplane.reliability.Wire;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One session with one peer: a single sequence across all rails. A session that fails is never mended. The next has
 * a higher number, which makes the peer start over too.
 */
public final class Channel extends Link implements Wire {
    /** Datagrams that may wait for one acknowledgement. */
    private static final int ACK_EVERY = 8;

    /** How often a dropped rail is tried while the channel is in use. */
    private static final long RAIL_PROBE_INTERVAL = 100_000_000;

    final Chain.Node<Channel> arrivingNode = new Chain.Node<>(this);
    final Chain.Node<Channel> readyNode = new Chain.Node<>(this);
    final Chain.Node<Channel> timerNode = new Chain.Node<>(this);
    final Peer peer;
    final int session;

    private final ChannelManager manager;
    private final RoundTrip roundTrip;
    private final SendWindow sendWindow;
    private final ReceiveWindow receiveWindow;
    private RailSet rails;
    private @Nullable PeerPath path;
    private boolean lost;

    private int ackRail;
    private int acksOwed;
    private long ackDue = Scheduler.NEVER;

    /** Since when an answer has been awaited. */
    private long waitingSince = Scheduler.NEVER;

    private long announceAt = Scheduler.NEVER;
    private int announcements;
    private long probeAt;

    Channel(ChannelManager manager, Peer peer, int session) {
        super(peer.node, peer.meters, manager.listener);
        this.manager = manager;
        this.peer = peer;
        this.session = session;
        ChannelManager.Limits limits = manager.limits;
        roundTrip = new RoundTrip(limits.minTimeout(), limits.maxTimeout());
        sendWindow = new SendWindow(limits.sendWindow(), manager.sendPool, roundTrip, this, peer.meters);
        receiveWindow = new ReceiveWindow(manager.receivePool, peer.meters.level(Gauge.RECEIVE_WINDOW));
        rails = new RailSet(1, peer.meters);
    }

    /** The first rail of the mask after this one, going round. */
    public static int railAfter(int rail, int mask) {
        int later = mask & (-2 << rail);
        return Integer.numberOfTrailingZeros(later != 0 ? later : mask);
    }

    /** Null until it is made, and once the channel is lost. */
    public @Nullable PeerPath path() {
        return path;
    }

    public boolean isLost() {
        return lost;
    }

    /** The mask of rails that traffic should use. */
    public int liveRails() {
        return rails.live(manager.railsDown);
    }

    /** How many of the rails that both nodes have are out of use. */
    public int downRails() {
        return rails.countDown(manager.railsDown);
    }

    /** Gives a rail up until it answers a probe. */
    public void dropRail(int rail) {
        rails.drop(rail);
    }

    public long roundTripNanos() {
        return roundTrip.smoothed();
    }

    public int congestionWindow() {
        return sendWindow.congestionWindow();
    }

    @Override
    public void schedule(FrameSource source) {
        if (!lost) {
            extensionWindow.add(source.node);
            manager.ready.add(readyNode);
        }
    }

    void connected(PeerPath made) {
        path = made;
        rails = new RailSet(made.rails(), meters());
        manager.ready.add(readyNode);
    }

    /** Tells the peer of this session until it answers, since it may be waiting for something from the last one. */
    void announce() {
        announceAt = manager.now();
        manager.ready.add(readyNode);
    }

    void onDatagram(Datagram datagram, int rail) {
        if (!sendWindow.isPossible(datagram.expected(), datagram.echo())) {
            meters().count(Counter.DROPPED_MALFORMED);
            return;
        }
        long now = manager.now();
        meters().count(Counter.DATAGRAMS_RECEIVED);
        announceAt = Scheduler.NEVER;
        long[] held = manager.held;
        for (int word = 0; word < held.length; word++) {
            held[word] = datagram.held(word);
        }
        // Only an acknowledgement ends silence: over a one-way path, the peer's data shows nothing.
        if (sendWindow.onAck(datagram.expected(), held, datagram.echo(), now)) {
            waitingSince = sendWindow.isEmpty() ? Scheduler.NEVER : now;
        }
        if (datagram.has(Datagram.DATA)) {
            onData(datagram, rail, now);
        } else if (datagram.has(Datagram.PING) && !sendAck(Datagram.PONG, rail)) {
            oweAck(rail, now);
        } else if (datagram.has(Datagram.PONG) && rail < rails()) {
            rails.delivered(rail);
        }
        manager.arriving.add(arrivingNode);
    }

    /** Answers a datagram of an earlier session, so that the peer learns of this one. */
    void onStale(int rail) {
        meters().count(Counter.DROPPED_STALE);
        oweAck(rail, manager.now());
        manager.ready.add(readyNode);
    }

    private void onData(Datagram datagram, int rail, long now) {
        MemorySegment buffer = datagram.buffer();
        long offset = datagram.payloadOffset();
        int length = datagram.payloadLength();
        ReceiveWindow.Outcome outcome =
                receiveWindow.accept(datagram.sequence(), datagram.transmission(), buffer, offset, length);
        boolean routine =
                outcome == ReceiveWindow.Outcome.NEXT && !receiveWindow.hasGaps() && !datagram.has(Datagram.ACK_NOW);
        oweAck(rail, routine && ++acksOwed < ACK_EVERY ? now + RoundTrip.ACK_DELAY : now);
        switch (outcome) {
            case NEXT -> deliver(manager.frame, buffer, offset, length);
            case DUPLICATE -> meters().count(Counter.DUPLICATES);
            case NO_ROOM -> meters().count(Counter.DROPPED_OVERFLOW);
            case HELD -> {}
        }
    }

    private void oweAck(int rail, long due) {
        ackRail = rail;
        ackDue = Math.min(ackDue, due);
    }

    /** Delivers the held datagrams whose turn has come. */
    void deliverHeld() {
        for (Packet packet = receiveWindow.poll(); packet != null; packet = receiveWindow.poll()) {
            deliver(manager.frame, packet.payload, 0, packet.length);
        }
    }

    /** Sends all that is due and allowed. */
    void pump(long now) {
        if (waitingSince == Scheduler.NEVER && path == null && !extensionWindow.isEmpty()) {
            waitingSince = now;
        }
        if (path == null) {
            manager.connect(peer);
            return;
        }
        sendWindow.onTimer(now);
        while (!extensionWindow.isEmpty() && sendWindow.isOpen()) {
            Packet packet = sendWindow.claim();
            manager.writer.wrap(packet.payload, path.datagramBytes() - Datagram.HEADER_BYTES);
            fill(manager.writer);
            packet.length = manager.writer.length();
            sendWindow.send(packet, now);
        }
        waitingSince = sendWindow.isEmpty() ? Scheduler.NEVER : Math.min(waitingSince, now);
        if (now >= ackDue && !sendAck(0, ackRail < rails() ? ackRail : nextRail())) {
            ackDue = now + ChannelManager.TICK;
        }
        if (now >= announceAt) {
            announceAt = now + roundTrip.timeout(announcements++);
            ping(liveRails());
        }
        if (rails.dropped() != 0 && now >= probeAt) {
            probeAt = now + RAIL_PROBE_INTERVAL;
            ping(rails.dropped());
        }
    }

    boolean isSilent(long now) {
        return now - waitingSince >= manager.limits.peerTimeout();
    }

    /** Whether everything sent has been acknowledged, and everything received too. */
    boolean isDrained() {
        return extensionWindow.isEmpty() && sendWindow.isEmpty() && ackDue == Scheduler.NEVER;
    }

    long deadline() {
        long silence = waitingSince == Scheduler.NEVER ? Scheduler.NEVER : waitingSince + manager.limits.peerTimeout();
        return path == null
                ? silence
                : Math.min(Math.min(silence, sendWindow.deadline()), Math.min(ackDue, announceAt));
    }

    void abandon() {
        lost = true;
        path = null;
        sendWindow.abandon();
        receiveWindow.abandon();
        while (!extensionWindow.isEmpty()) {
            extensionWindow.poll();
        }
        arrivingNode.unlink();
        readyNode.unlink();
        timerNode.unlink();
    }

    @Override
    public int nextRail() {
        return rails.next(manager.railsDown);
    }

    @Override
    public void transmit(Packet packet, int rail) {
        manager.transmitter.transmit(packet, rail);
    }

    @Override
    public boolean tryTransmit(Packet packet, int rail) {
        Datagram datagram = claim(
                rail,
                Datagram.HEADER_BYTES + packet.length,
                sendWindow.wantsPromptAck() ? Datagram.DATA | Datagram.ACK_NOW : Datagram.DATA);
        if (datagram == null) {
            return false;
        }
        // Data has no room for the bitmap, so gaps still need an acknowledgement of their own.
        if (!receiveWindow.hasGaps()) {
            acknowledged();
        }
        datagram.number(
                packet.sequence(), packet.transmission(), receiveWindow.expected(), receiveWindow.gaplessEcho());
        MemorySegment.copy(packet.payload, 0, datagram.buffer(), datagram.payloadOffset(), packet.length);
        send(rail);
        return true;
    }

    @Override
    public void delivered(int rail) {
        rails.delivered(rail);
    }

    @Override
    public void lost(int rail) {
        rails.lost(rail);
    }

    private int rails() {
        return path == null ? 0 : path.rails();
    }

    private void ping(int mask) {
        for (int left = mask; left != 0; left &= left - 1) {
            sendAck(Datagram.PING, Integer.numberOfTrailingZeros(left));
        }
    }

    private boolean sendAck(int flags, int rail) {
        Datagram datagram = rail < rails() ? claim(rail, Datagram.ACK_BYTES, flags) : null;
        if (datagram == null) {
            return false;
        }
        datagram.number(0, 0, receiveWindow.expected(), receiveWindow.echo());
        for (int word = 0; word < Sequence.BITMAP_WORDS; word++) {
            datagram.held(word, receiveWindow.held(word));
        }
        if (flags == 0) {
            acknowledged();
        }
        meters().count(Counter.ACKS_SENT);
        send(rail);
        return true;
    }

    private void acknowledged() {
        ackDue = Scheduler.NEVER;
        acksOwed = 0;
    }

    private @Nullable Datagram claim(int rail, int length, int flags) {
        Datagram datagram = manager.transmitter.claim(rail, length);
        if (datagram != null) {
            datagram.address(flags, peer.endpoint.key(), manager.key, session);
        }
        return datagram;
    }

    private void send(int rail) {
        meters().count(Counter.DATAGRAMS_SENT);
        manager.transmitter.send(requireNonNull(path), rail);
    }
}
