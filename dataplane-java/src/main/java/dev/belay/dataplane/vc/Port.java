package dev.belay.dataplane.vc;

import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.stats.Counter;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A rank's VCs and open cuts, on the duty cycle. {@link RankPort} is what other threads see of it. */
final class Port {
    static final int MAX_CUTS = 16;

    /** How many released cuts are remembered, for markers and captures that come late. */
    private static final int RELEASED_LIMIT = 4 * MAX_CUTS;

    final Router router;
    final PortMemory memory;
    final int rank;
    final Chain.Node<Port> wakeNode = new Chain.Node<>(this);

    /** Replaced on the duty cycle by the one that the router has. */
    Incarnation incarnation;

    /** When a closed port gives up on what it has yet to send. */
    long lingerUntil = Scheduler.NEVER;

    IntConsumer faultListener = peer -> {};

    private final Int2ObjectHashMap<OutboundVc> outbound = new Int2ObjectHashMap<>();
    private final Int2ObjectHashMap<InboundVc> inbound = new Int2ObjectHashMap<>();
    private final Map<Long, Cut> cuts = new LinkedHashMap<>();
    private final Set<Long> released = new LinkedHashSet<>();
    private final IntConsumer onDoorbell = this::onDoorbell;
    private Map<Integer, SavedMessages.Range> saved = Map.of();
    private boolean started;
    private boolean closed;
    private boolean moved;
    private boolean freed;
    private int sending;
    /** Tasks and reads that are using the memory. */
    private int holds;

    Port(Router router, PortMemory memory, long incarnation, int rank) {
        this.router = router;
        this.memory = memory;
        this.incarnation = new Incarnation(incarnation);
        this.rank = rank;
    }

    boolean isClosed() {
        return closed;
    }

    /** Whether its rank is gone for good once it is closed. */
    boolean isFinal() {
        return started;
    }

    boolean hasMoved() {
        return moved;
    }

    /** The frame that ends a VC from this peer. If a VC still goes the other way, its own end says the rest. */
    FrameType farewellTo(int peer) {
        OutboundVc back = outbound.get(peer);
        return closed && (back == null || back.error != null) ? FrameType.LEFT : FrameType.RESET;
    }

    /** Returns whether the rank had rung. */
    boolean poll() {
        if (closed || !started || !memory.isRung()) {
            return false;
        }
        memory.answerDoorbell(onDoorbell);
        return true;
    }

    /** The restart: restored messages are in place, so the VCs that wait may be unpaused. */
    void start(Map<Integer, SavedMessages.Range> restored, Standing standing) {
        started = true;
        saved = restored;
        if (!closed) {
            restored.keySet().forEach(this::inbound);
            standing.received().forEach((source, position) -> inbound(source).inherit(position));
            standing.own()
                    .sent()
                    .forEach((peer, position) ->
                            open(peer, position, standing.own().lanes().getOrDefault(peer, 0L)));
            inbound.values().forEach(InboundVc::accept);
        }
    }

    /** Whether the VC from this rank runs over another link: the rank has moved, and this agent has yet to hear. */
    boolean isConnectedElsewhere(int source, Link link) {
        InboundVc vc = inbound.get(source);
        return vc != null && vc.isOverOther(link);
    }

    /** A peer has moved to the node behind this link, which is null if it is not known yet. */
    void follow(int peer, @Nullable Link link) {
        OutboundVc to = outbound.get(peer);
        if (to != null && to.isOverOther(link)) {
            to.rewind();
        }
        InboundVc from = inbound.get(peer);
        if (from != null && from.isOverOther(link)) {
            from.detach();
            onDoorbell(peer);
        }
    }

    /** Takes a sender's request to connect. Returns false if that VC has been used before. */
    boolean connect(Link link, long id, int source, long position) {
        InboundVc vc = inbound(source);
        if (vc.link != null || vc.error != null) {
            return false;
        }
        vc.attach(link, id, position);
        if (started) {
            vc.accept();
        }
        return true;
    }

    InboundVc inbound(int source) {
        InboundVc vc = inbound.get(source);
        if (vc == null) {
            vc = new InboundVc(this, source);
            inbound.put(source, vc);
            for (Cut cut : cuts.values()) {
                cut.record(vc, 0);
            }
        }
        return vc;
    }

    Collection<OutboundVc> outbounds() {
        return outbound.values();
    }

    void capture(long id, CompletableFuture<Tally> result) {
        String refusal = refuseCapture(id);
        if (refusal != null) {
            router.scheduler.fail(result, "The VCs of rank " + rank + " cannot be captured: " + refusal);
            return;
        }
        poll();
        Cut cut = new Cut(this, id);
        cuts.put(id, cut);
        Map<Integer, Long> sent = new HashMap<>();
        Map<Integer, Long> consumed = new HashMap<>();
        Map<Integer, Long> lanes = new HashMap<>();
        boolean backlog = false;
        for (OutboundVc vc : List.copyOf(outbound.values())) {
            vc.refresh();
            vc.pause(id);
            sent.put(vc.peer, vc.sent());
            lanes.put(vc.peer, vc.laneSent());
        }
        for (InboundVc vc : List.copyOf(inbound.values())) {
            vc.refresh();
            long savedFrom = memory.savedConsumed(vc.peer);
            backlog |= savedAfter(vc.peer, savedFrom).bytes() > 0;
            consumed.put(vc.peer, cut.record(vc, savedFrom).from);
        }
        sent.values().removeIf(bytes -> bytes == 0);
        consumed.values().removeIf(bytes -> bytes == 0);
        lanes.values().removeIf(position -> position == 0);
        Tally tally = new Tally(sent, consumed, lanes, backlog);
        router.scheduler.complete(() -> result.complete(tally));
    }

    void collect(long id, Map<Integer, Long> sentBySource, CompletableFuture<MemorySegment> result) {
        Cut cut = cuts.get(id);
        if (cut == null) {
            router.scheduler.fail(result, "Rank " + rank + " has not captured that cut, or has released it");
        } else {
            cut.collect(sentBySource, result);
        }
    }

    void release(long id) {
        if (freed) {
            return;
        }
        released.add(id);
        if (released.size() > RELEASED_LIMIT) {
            released.remove(released.iterator().next());
        }
        Cut cut = cuts.remove(id);
        if (cut != null) {
            cut.fail("the cut was released");
        }
        List.copyOf(outbound.values()).forEach(vc -> vc.release(id));
        List.copyOf(inbound.values()).forEach(vc -> vc.release(id));
    }

    boolean wasReleased(long cut) {
        return released.contains(cut);
    }

    /** What is left of a source's restored messages after this many bytes. */
    SavedMessages.Range savedAfter(int source, long consumed) {
        SavedMessages.Range all = saved.getOrDefault(source, new SavedMessages.Range(0, 0));
        long skipped = Math.clamp(consumed, 0, all.bytes());
        return new SavedMessages.Range(memory.savedAt() + all.at() + skipped, all.bytes() - skipped);
    }

    /** Takes no more messages in, but lingers until those that the rank has sent are on their way. */
    void close() {
        if (closed) {
            return;
        }
        hold();
        memory.markClosed();
        poll();
        closed = true;
        wakeRank();
        router.linger(this);
        cuts.values().forEach(cut -> cut.fail("its port was closed"));
        cuts.clear();
        List.copyOf(outbound.values()).forEach(OutboundVc::close);
        List.copyOf(inbound.values()).forEach(vc -> vc.abort(VcError.RANK_LEFT));
        drop();
    }

    /** Closes without a word to its peers: the rank lives on in another process. */
    void handOver() {
        moved = true;
        started = false;
        List.copyOf(outbound.values()).forEach(vc -> vc.end(VcError.RANK_LEFT));
        List.copyOf(inbound.values()).forEach(vc -> vc.end(VcError.RANK_LEFT));
        close();
    }

    /** Closes without lingering. */
    void abort() {
        close();
        if (!freed) {
            List.copyOf(outbound.values()).forEach(vc -> vc.abort(VcError.RANK_LEFT));
        }
    }

    void wakeRank() {
        router.toWake.add(wakeNode);
    }

    void onFault(int peer) {
        IntConsumer listener = faultListener;
        router.scheduler.complete(() -> listener.accept(peer));
    }

    void onOutboundEnded() {
        sending--;
        router.scheduler.post(this::freeIfDone);
    }

    /** Runs a call off the duty cycle, and keeps the memory until its outcome has been handled. */
    <T> void block(Callable<T> call, Consumer<T> onResult, Consumer<IOException> onFailure) {
        hold();
        router.scheduler.block(call, onResult.andThen(result -> drop()), onFailure.andThen(failure -> drop()));
    }

    void hold() {
        holds++;
    }

    void drop() {
        holds--;
        freeIfDone();
    }

    private void freeIfDone() {
        if (!closed || freed || holds > 0 || sending > 0) {
            return;
        }
        freed = true;
        wakeNode.unlink();
        memory.wakeRank();
        router.remove(this);
        List<Lane> lanes = new ArrayList<>();
        outbound.values().forEach(vc -> lanes.add(vc.lane));
        inbound.values().forEach(vc -> lanes.add(vc.lane));
        router.scheduler.block(() -> {
            lanes.forEach(Lane::close);
            router.fabric.unwatch(memory.bell.descriptor());
            memory.free();
        });
    }

    private @Nullable String refuseCapture(long id) {
        if (closed) {
            return "its port is closed";
        }
        if (cuts.containsKey(id) || released.contains(id)) {
            return "that cut was already " + (released.contains(id) ? "released" : "captured");
        }
        return cuts.size() < MAX_CUTS ? null : MAX_CUTS + " cuts are open already";
    }

    private void onDoorbell(int peer) {
        if (peer >= memory.ranks) {
            router.meters.count(Counter.RING_FAULTS);
            return;
        }
        InboundVc from = inbound.get(peer);
        if (from != null) {
            from.refresh();
        }
        OutboundVc to = outbound.get(peer);
        // A rank that waits for a peer with no VC to it rings too. An empty VC then learns if that peer leaves.
        if (to == null && (from == null || from.link == null || memory.sent(peer) != 0)) {
            to = open(peer, 0, 0);
        }
        if (to != null) {
            to.refresh();
        }
    }

    private OutboundVc open(int peer, long position, long lanePosition) {
        OutboundVc vc = new OutboundVc(this, peer, router.nextId());
        vc.inherit(position, lanePosition);
        outbound.put(peer, vc);
        sending++;
        // A capture empties the doorbell first, so all of a new VC was sent after every open cut.
        cuts.keySet().forEach(vc::pause);
        router.add(vc);
        return vc;
    }
}
