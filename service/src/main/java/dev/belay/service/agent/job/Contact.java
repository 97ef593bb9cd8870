package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.Monitors;
import dev.belay.service.cluster.Grant;
import dev.belay.service.cluster.Orders;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the agent knows of its line to the coordinator, and the signal that there is something to report. */
public final class Contact {
    /** How long a call that needs the coordinator waits while it is silent. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private volatile Duration lease = Duration.ofSeconds(10);
    private volatile long term;
    private volatile long heardAt = System.nanoTime();
    private volatile @Nullable String trouble;
    private volatile Set<String> peers = Set.of();
    private volatile Map<String, Grant> operators = Map.of();
    private volatile boolean leaving;
    private boolean news;

    /** Asks for a report to be sent. */
    public synchronized void changed() {
        news = true;
        notifyAll();
    }

    /** Waits for a change, or for this long. */
    public synchronized void awaitChange(Duration patience) throws InterruptedException {
        Monitors.await(this, () -> news, patience);
        news = false;
    }

    /** The agent is ending. Ranks that it hangs up on from now on have not died. */
    public void leave() {
        leaving = true;
        changed();
    }

    public boolean isLeaving() {
        return leaving;
    }

    public void accepted() {
        heardAt = System.nanoTime();
        trouble = null;
    }

    public void failed(String cause) {
        trouble = cause;
    }

    public void learn(Orders orders) {
        lease = orders.lease();
        term = orders.term();
    }

    public void learnRoster(Set<String> names, Map<String, Grant> operatorsByHash) {
        peers = Set.copyOf(names);
        operators = operatorsByHash;
    }

    public Optional<Grant> operator(String tokenHash) {
        return Optional.ofNullable(operators.get(tokenHash));
    }

    /** The other nodes that are up. */
    public Set<String> peers() {
        return peers;
    }

    public Duration lease() {
        return lease;
    }

    long term() {
        return term;
    }

    /** Why the last report did not get through; null if it did. */
    public @Nullable String trouble() {
        return trouble;
    }

    public boolean isSilentFor(Duration duration) {
        return System.nanoTime() - heardAt > duration.toNanos();
    }

    /** The coordinator will have given this node up. */
    public boolean isLost() {
        return isSilentFor(lease);
    }

    boolean isHopeless() {
        return isSilentFor(PATIENCE);
    }

    String describeLoss() {
        return "the coordinator cannot be reached: " + Objects.requireNonNullElse(trouble, "it does not answer");
    }
}
