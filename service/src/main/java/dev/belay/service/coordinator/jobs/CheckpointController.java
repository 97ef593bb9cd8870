package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.config.Role;
import dev.belay.service.web.Paging;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/jobs/{job}/checkpoints")
@Tag(name = "Checkpoints")
class CheckpointController {
    private static final List<EpochState> LEVELS = List.of(EpochState.COMMITTED, EpochState.DURABLE);
    private static final String KEY = "Idempotency-Key";
    private static final int KEY_MAX_LENGTH = 255;

    private enum Then {
        CONTINUE,
        STOP
    }

    record CheckpointRequest(
            @Schema(
                    allowableValues = {"continue", "stop"},
                    defaultValue = "continue")
            @Nullable
            String then,

            @Schema(
                    allowableValues = {"committed", "durable"},
                    defaultValue = "durable")
            @Nullable
            String stopAt) {

        @Nullable
        EpochState stopLevel() {
            if (then != null && Problems.choice("then", then, List.of(Then.values())) == Then.STOP) {
                return stopAt == null ? EpochState.DURABLE : Problems.choice("stopAt", stopAt, LEVELS);
            } else if (stopAt != null) {
                throw Problems.badField("stopAt", "needs \"then\": \"stop\"");
            }
            return null;
        }
    }

    record EpochChange(
            @Schema(description = "Retention leaves a pinned epoch") @Nullable
            Boolean pinned) {}

    private final JobService service;

    CheckpointController(JobService service) {
        this.service = service;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(
            summary = "Begin a checkpoint",
            description = "Requests share an epoch until its cut is chosen. A repeated key gives the same epoch.")
    ResponseEntity<EpochView> checkpointJob(
            @PathVariable String job,
            @RequestHeader(name = KEY, required = false) @Nullable String key,
            @RequestBody(required = false) @Nullable CheckpointRequest request) {
        if (key != null && (key.isBlank() || key.length() > KEY_MAX_LENGTH)) {
            throw Problems.badField(KEY, "must have 1 to " + KEY_MAX_LENGTH + " characters");
        }
        EpochView epoch = service.checkpoint(job, request == null ? null : request.stopLevel(), key);
        return ResponseEntity.accepted()
                .location(URI.create("/api/v1/jobs/" + job + "/checkpoints/" + epoch.epoch()))
                .body(epoch);
    }

    @GetMapping
    @Operation(summary = "List a job's epochs, newest first")
    ResponseEntity<List<EpochView>> listCheckpoints(@PathVariable String job, @ParameterObject Paging paging) {
        return paging.answer(service.epochs(job, paging), EpochView::epoch);
    }

    @PatchMapping("/{epoch}")
    @Operation(summary = "Pin or unpin an epoch")
    EpochView updateCheckpoint(@PathVariable String job, @PathVariable long epoch, @RequestBody EpochChange change) {
        return service.pin(job, epoch, Problems.required("pinned", change.pinned));
    }

    @DeleteMapping("/{epoch}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete an epoch", description = "202 if it is in use, and goes once it no longer is.")
    ResponseEntity<Void> deleteCheckpoint(@PathVariable String job, @PathVariable long epoch) {
        return ResponseEntity.status(service.delete(job, epoch) ? HttpStatus.NO_CONTENT : HttpStatus.ACCEPTED)
                .build();
    }

    @GetMapping("/{epoch}")
    @Operation(
            summary = "Show an epoch",
            description =
                    "With wait, it answers once the epoch has got that far, has failed or been dropped, or the timeout has passed.")
    EpochView getCheckpoint(
            @PathVariable String job,
            @PathVariable long epoch,
            @RequestParam(required = false) @Schema(allowableValues = {"committed", "durable"}) @Nullable String wait,
            @RequestParam(defaultValue = "60s") String timeout) {
        EpochState level = wait == null ? null : Problems.choice("wait", wait, LEVELS);
        return service.epoch(
                job, epoch, level, Problems.duration("timeout", timeout, Duration.ZERO, Duration.ofHours(1)));
    }
}
