package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.Json;
import dev.belay.service.cluster.Mode;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * What an operator can set for a job.
 *
 * @param interval zero for no epochs by the clock
 * @param timeout the deadline of each phase of an epoch, and of a restore
 * @param keep how many durable epochs the store retains, beside the pinned ones
 * @param replicas how many other failure domains hold each image in memory
 */
record Settings(Mode mode, Duration interval, Duration timeout, int keep, int replicas) {
    static final Settings DEFAULTS = new Settings(Mode.LOCKSTEP, Duration.ZERO, Duration.ofMinutes(10), 3, 1);
    static final int MAX_KEEP = 1000;
    static final int MAX_REPLICAS = 7;

    static Settings of(Map<String, String> changed) {
        Map<String, String> all = DEFAULTS.asText();
        all.putAll(changed);
        return Json.MAPPER.convertValue(all, Settings.class);
    }

    /** Those that differ from their defaults, as {@link JobRecord#settings}. */
    Map<String, String> changed() {
        Map<String, String> changed = asText();
        changed.entrySet().removeAll(DEFAULTS.asText().entrySet());
        return changed;
    }

    Settings keepingAtLeast(int epochs) {
        return new Settings(mode, interval, timeout, Math.clamp(epochs, keep, MAX_KEEP), replicas);
    }

    private Map<String, String> asText() {
        return new TreeMap<>(Map.of(
                "mode", mode.name().toLowerCase(Locale.ROOT),
                "interval", interval.toString(),
                "timeout", timeout.toString(),
                "keep", Integer.toString(keep),
                "replicas", Integer.toString(replicas)));
    }
}
