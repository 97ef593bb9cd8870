package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.ControlPage;
import dev.belay.service.cluster.RankReport.Armed;
import dev.belay.service.cluster.Run.Barrier;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One rank's way through a barrier: armed, given its step, and served. */
final class Hold {
    private @Nullable Barrier barrier;
    private @Nullable Armed armed;
    private long armedAt;
    private long lastServed;

    void follow(@Nullable Barrier current, ControlPage control) {
        barrier = current;
        if (armed != null && (current == null || current.id() != armed.barrier())) {
            armed = null;
        }
        if (current != null && current.step() == null && armed == null) {
            armed = new Armed(current.id(), control.arm(), false);
            armedAt = System.nanoTime();
        }
    }

    /** Whether the rank has yet to act on the barrier. */
    boolean isPending() {
        return barrier != null && barrier.id() != lastServed;
    }

    /** Whether a safe point must wait to hear the step. */
    boolean isHolding() {
        return isPending() && barrier != null && barrier.step() == null;
    }

    boolean isAt(long id) {
        return barrier != null && barrier.id() == id;
    }

    long holdAt() {
        return barrier == null || !isPending()
                ? ControlPage.NEVER
                : Objects.requireNonNullElse(barrier.step(), ControlPage.ALWAYS);
    }

    /** How much longer a safe point may hold. The coordinator's own deadline comes first, as it can name the cause. */
    Duration patience() {
        return barrier == null
                ? Duration.ZERO
                : barrier.patience().multipliedBy(3).dividedBy(2).minusNanos(System.nanoTime() - armedAt);
    }

    void giveUp() {
        if (armed != null) {
            armed = new Armed(armed.barrier(), armed.step(), true);
            lastServed = armed.barrier();
        }
    }

    /** The barrier, if this safe point is the one to act on it. */
    @Nullable
    Barrier due(long step) {
        return isHolding() || step < holdAt() ? null : barrier;
    }

    void serve(Barrier due) {
        lastServed = due.id();
    }

    @Nullable
    Armed armed() {
        return armed;
    }
}
