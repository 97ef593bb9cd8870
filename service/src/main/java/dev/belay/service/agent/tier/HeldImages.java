package dev.belay.service.agent.tier;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobReport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The images in this node's memory. Only those that are also in the store can be evicted. */
public final class HeldImages {
    private record Image(ImageRef root, Pins pins) {}

    private record Key(String job, CutId cut) {}

    private static final class Cut {
        final Map<Integer, Image> images = new TreeMap<>();

        @Nullable
        Label label;

        boolean durable;

        /** Another failure domain has it, and the store will not take it now. */
        boolean asSafeAsCanBe;
    }

    /** Oldest first. */
    private final Map<Key, Cut> cuts = new LinkedHashMap<>();

    private final Runnable onChange;

    public HeldImages(Runnable onChange) {
        this.onChange = onChange;
    }

    synchronized void hold(String job, CutId cut, int rank, ImageRef root, Pins pins) {
        Image before =
                cuts.computeIfAbsent(new Key(job, cut), _ -> new Cut()).images.put(rank, new Image(root, pins));
        if (before != null) {
            before.pins.close();
        }
        onChange.run();
    }

    public synchronized void apply(String job, JobOrders.Fate fate) {
        Key key = new Key(job, fate.cut());
        Cut cut = cuts.get(key);
        if (cut != null && !fate.keep()) {
            release(key);
        } else if (cut != null) {
            cut.label = fate.label() == null ? cut.label : fate.label();
            cut.durable = fate.state() == EpochState.DURABLE;
            cut.asSafeAsCanBe = fate.state() == EpochState.COMMITTED && fate.blocked() != null;
        }
    }

    public synchronized void release(String job, CutId cut) {
        release(new Key(job, cut));
    }

    /** Evicts the oldest durable epoch of these jobs. Returns false if there is none. */
    public synchronized boolean evict(Predicate<String> jobs) {
        Optional<Key> victim = cuts.entrySet().stream()
                .filter(entry -> entry.getValue().durable && jobs.test(entry.getKey().job))
                .map(Map.Entry::getKey)
                .findFirst();
        victim.ifPresent(this::release);
        return victim.isPresent();
    }

    /** Whether there is nothing to gain by keeping any of them for longer. */
    public synchronized boolean isFlushed() {
        return cuts.values().stream().allMatch(cut -> cut.durable || cut.asSafeAsCanBe);
    }

    public synchronized List<JobReport.Held> report(String job) {
        List<JobReport.Held> held = new ArrayList<>();
        cuts.forEach((key, cut) -> {
            if (key.job.equals(job)) {
                Map<Integer, ImageRef> roots = new TreeMap<>();
                cut.images.forEach((rank, image) -> roots.put(rank, image.root));
                held.add(new JobReport.Held(key.cut, cut.label, roots));
            }
        });
        return held;
    }

    private void release(Key key) {
        Cut cut = cuts.remove(key);
        if (cut != null) {
            cut.images.values().forEach(image -> image.pins.close());
            onChange.run();
        }
    }
}
