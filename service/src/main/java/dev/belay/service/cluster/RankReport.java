package dev.belay.service.cluster;

import dev.belay.service.checkpoint.CutId;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One process that is attached to the agent, or asks to be.
 *
 * @param session the random id of this process's attachment, which outlives its agent
 * @param member the incarnation that it runs in; null until it is admitted
 * @param started it has restored, or gone on without
 * @param lastCut its newest capture, whose fate {@code belay_wait} asks for
 */
public record RankReport(
        long session,
        Claim claim,
        @Nullable Member member,
        Phase phase,
        boolean started,
        Messaging messaging,
        @Nullable Armed armed,
        @Nullable Verification verification,
        @Nullable CutId lastCut) {

    public static final int MAX_RANKS = 1 << 20;

    /**
     * The token travels only as its hash.
     *
     * @param spare it waits to take over from a rank that moves, and its rank and count mean nothing until then
     */
    public record Claim(
            int rank, int ranks, String launch, boolean fresh, boolean free, boolean spare, int pid, String tokenHash) {
        public Claim as(int givenRank, int givenRanks) {
            return new Claim(givenRank, givenRanks, launch, fresh, free, spare, pid, tokenHash);
        }
    }

    public boolean waitsAsSpare() {
        return claim.spare && member == null && !phase.isOver();
    }

    public record Member(long incarnation, int number) {}

    public enum Phase {
        ATTACHED,
        RESTORING,
        RUNNING,
        /** Waits for the next incarnation. */
        ROLLING_BACK,
        FINISHED,
        DEAD;

        public boolean isOver() {
            return this == FINISHED || this == DEAD;
        }
    }

    /**
     * How the rank's VCs stand.
     *
     * @param used the rank has used its VCs
     * @param lost what was on its way to or from it is gone, because its agent restarted
     * @param broken the ranks that it has found its VCs with ended
     */
    public record Messaging(boolean used, boolean lost, Set<Integer> broken) {}

    /**
     * The rank's next safe point will hold for this barrier.
     *
     * @param step its last safe point before that; -1 if it has had none
     * @param gaveUp no step came in time, and the rank was let go
     */
    public record Armed(long barrier, long step, boolean gaveUp) {}

    /** How reading an epoch back went. */
    public record Verification(
            long epoch, Outcome outcome, @Nullable String cause, Map<Tier, Long> bytes) {}

    public enum Outcome {
        VERIFIED,
        /** No tier has it whole, so an older epoch must do. */
        DAMAGED,
        /** It may well be whole, so falling back would lose work. */
        UNREACHABLE
    }
}
