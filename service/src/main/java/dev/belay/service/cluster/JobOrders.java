package dev.belay.service.cluster;

import dev.belay.dataplane.pool.Share;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Label;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one agent is to do for one job. An agent lets go of nothing unless a {@link Fate} says so, so a coordinator that
 * knows less than it does cannot cost it a checkpoint.
 *
 * @param seats for the sessions whose claim has been decided
 * @param run the incarnation that admitted seats belong to
 * @param views by id, for those that can be answered yet
 * @param served the id of the agent's {@link JobReport.Request} once its epoch is committed or never will be; else 0
 * @param share of the pool, if the job is a tenant's
 */
public record JobOrders(
        String job,
        Map<Long, Seat> seats,
        @Nullable Run run,
        List<Fate> fates,
        List<Task> tasks,
        Map<Long, ViewPlan> views,
        Map<Long, Errand.Answer> answers,
        long served,
        @Nullable Share share) {
    public static JobOrders onlyTasks(String job, List<Task> tasks, @Nullable Share share) {
        return new JobOrders(job, Map.of(), null, List.of(), tasks, Map.of(), Map.of(), 0, share);
    }

    public record Seat(
            Verdict verdict, String reason, @Nullable Succession succession) {
        public static final Seat ADMITTED = new Seat(Verdict.ADMITTED, "");

        public Seat(Verdict verdict, String reason) {
            this(verdict, reason, null);
        }
    }

    public enum Verdict {
        ADMITTED,
        REFUSED,
        /** The store must answer before the job can start. */
        UNREACHABLE,
        /** The incarnation is over and this process has no part in the next. */
        ENDED,
        /** The state is saved, and the rank is to exit. */
        STOP,
        /** The same, because a spare has taken its place. */
        MOVED,
        /** The coordinator knows that the process has gone. */
        FORGET
    }

    /**
     * What has become of a cut that the agent reported.
     *
     * @param blocked the first state that it cannot reach for as long as the cause lasts
     * @param keep whether its images should stay in memory
     * @param seal set once every rank has captured: for each local rank that is owed messages, how much each source
     *     had sent to it
     */
    public record Fate(
            CutId cut,
            long epoch,
            EpochState state,
            @Nullable String cause,
            @Nullable EpochState blocked,
            boolean keep,
            @Nullable Label label,
            @Nullable Map<Integer, Map<Integer, Long>> seal) {
        public Fate letGo() {
            return new Fate(cut, epoch, state, cause, blocked, false, label, seal);
        }
    }
}
