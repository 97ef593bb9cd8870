package dev.belay.service.coordinator.jobs;

import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An audit as REST shows it. */
@Schema(name = "Verification")
record AuditView(
        String job,
        @Schema(allowableValues = {"running", "done"}) String state,
        Instant startedAt,
        List<Check> epochs) {
    @Schema(name = "VerifiedEpoch")
    record Check(
            long epoch,

            @Schema(allowableValues = {"pending", "sound", "repaired", "damaged", "unchecked"})
            String verdict,

            @Schema(description = "How much was read; what it shares with a newer epoch is read once")
            long bytes,

            @Schema(description = "How many chunks and files were damaged, by tier")
            Map<String, Long> damaged,

            @Nullable String cause) {}

    static AuditView of(Job job) {
        Audit audit = job.audit;
        if (audit == null || job.auditWanted) {
            return new AuditView(job.name, "running", Lifecycle.now(), List.of());
        }
        return new AuditView(
                job.name,
                audit.current().isPresent() ? "running" : "done",
                audit.startedAt,
                audit.checks.stream().map(AuditView::of).toList());
    }

    private static Check of(Audit.Check check) {
        Map<String, Long> damaged = new LinkedHashMap<>();
        check.damaged.forEach((tier, count) -> damaged.put(tier.toString(), count));
        return new Check(
                check.epoch.number, check.verdict.name().toLowerCase(Locale.ROOT), check.bytes, damaged, check.cause);
    }
}
