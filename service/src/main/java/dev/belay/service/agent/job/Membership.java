package dev.belay.service.agent.job;

import dev.belay.dataplane.vc.RankPort;
import dev.belay.dataplane.vc.Standing;
import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.ControlPage;
import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Ticket;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RankReport.Phase;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.cluster.Run;
import dev.belay.service.cluster.Succession;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A rank's part in one incarnation. Rolling back ends one membership and begins the next. */
final class Membership {
    final RankPort port;
    final Hold hold = new Hold();
    final Set<Integer> brokenPeers = new HashSet<>();

    /** Its open captures, oldest first. */
    final Deque<Capture> captures = new ArrayDeque<>();

    /** The membership began under an earlier agent, whose VCs are gone. */
    final boolean rejoined;

    Phase phase = Phase.ATTACHED;
    boolean started;
    boolean messaging;

    /** It keeps state in streams, so a capture that it has not written any for would not be whole. */
    boolean streams;

    /** Set when the checkpoint could not be read: going on would be starting from scratch. */
    @Nullable
    Result failedRestore;

    RankReport.@Nullable Verification verification;

    /** How many calls of {@code belay_checkpoint} the processes that had this rank before have made. */
    long callBase;

    /** The step of a call that the last of them was in when it moved, and that this one may make again; or -1. */
    private long openCall = -1;

    private final RankReport.Claim claim;
    private final RankReport.Member identity;
    private List<Long> failedCuts = List.of();
    private @Nullable CutId lastCut;
    private JobOrders.@Nullable Fate lastFate;
    private @Nullable Thread reader;
    private long readEpoch;
    private boolean left;

    Membership(LocalJob job, RankReport.Claim claim, RankReport.Member identity, @Nullable Ticket continued)
            throws IOException {
        this.claim = claim;
        this.identity = identity;
        this.rejoined = continued != null && continued.started();
        this.streams = continued != null && continued.streams();
        this.callBase = continued == null ? 0 : continued.callBase();
        this.port = job.tiers.plane().open(identity.incarnation(), claim.rank(), claim.ranks());
        port.onFault(peer -> {
            synchronized (job) {
                brokenPeers.add(peer);
                job.changed();
            }
        });
        job.route(identity.incarnation());
        if (continued != null && rejoined) {
            started = true;
            messaging = continued.hadMessages();
            port.start(MemorySegment.NULL);
        }
    }

    long id() {
        return identity.incarnation();
    }

    Ticket ticket(long session) {
        return new Ticket(session, identity, started, messaging, streams, claim.rank(), claim.ranks(), callBase);
    }

    /** Until then the agent does not know the rank's step, or has not opened its VCs. */
    boolean mustCallIn() {
        return phase != Phase.RUNNING;
    }

    void start(MemorySegment savedMessages, Succession.@Nullable Legacy legacy) {
        if (!started) {
            port.start(savedMessages, legacy == null ? Standing.NEW : legacy.standing());
        }
        if (legacy != null) {
            callBase = legacy.calls().count();
            openCall = legacy.calls().openAt();
            lastCut = legacy.cut();
            messaging |= !legacy.standing().equals(Standing.NEW);
        }
        started = true;
        messaging |= savedMessages.byteSize() > 0;
        phase = Phase.RUNNING;
    }

    /** Whether the call is the one that the rank was in when it moved. It then counts only once. */
    boolean repeats(Call.Checkpoint call) {
        boolean repeats = call.count() == 1 && call.step() == openCall;
        callBase -= repeats ? 1 : 0;
        openCall = -1;
        return repeats;
    }

    void follow(Run run, ControlPage control) {
        hold.follow(run.barrier(), control);
        run.failedCuts().stream().filter(cut -> !failedCuts.contains(cut)).forEach(port::release);
        failedCuts = run.failedCuts();
    }

    void began(Capture capture) {
        captures.add(capture);
        lastCut = capture.cut;
        lastFate = null;
    }

    void ended(Capture capture) {
        captures.remove(capture);
        port.release(capture.cut.serial());
        closePortIfDone();
    }

    void hear(JobOrders.Fate fate) {
        if (fate.cut().equals(lastCut)) {
            lastFate = fate;
        }
    }

    @Nullable
    CutId lastCut() {
        return lastCut;
    }

    JobOrders.@Nullable Fate lastFate() {
        return lastFate;
    }

    /** Whether the epoch before the last capture may still be needed, and its slots with it. */
    boolean hasUnsettledCut() {
        return lastCut != null && (lastFate == null || lastFate.state().compareTo(EpochState.COMMITTED) < 0);
    }

    /** The calling thread reads this epoch, and is to be interrupted if that becomes pointless. */
    void beginRead(long epoch) {
        reader = Thread.currentThread();
        readEpoch = epoch;
    }

    /** Returns false if the read was called off. */
    boolean endRead() {
        boolean wanted = reader != null;
        reader = null;
        var _ = Thread.interrupted();
        return wanted;
    }

    void abandonStaleRead(boolean diverted, RestorePlan plan) {
        if (reader != null && (diverted || !(plan instanceof RestorePlan.From from && from.epoch() == readEpoch))) {
            reader.interrupt();
            reader = null;
        }
    }

    void leave() {
        if (!left) {
            left = true;
            closePortIfDone();
        }
    }

    RankReport report(long session, @Nullable Phase end) {
        return new RankReport(
                session,
                claim,
                identity,
                Objects.requireNonNullElse(end, phase),
                started,
                new RankReport.Messaging(messaging, rejoined, Set.copyOf(brokenPeers)),
                hold.armed(),
                verification,
                lastCut);
    }

    private void closePortIfDone() {
        if (left && captures.isEmpty()) {
            port.close();
        }
    }
}
