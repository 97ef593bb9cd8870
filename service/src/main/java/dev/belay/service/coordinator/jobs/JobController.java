package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.Grant;
import dev.belay.service.cluster.Mode;
import dev.belay.service.config.Role;
import dev.belay.service.web.Paging;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/jobs")
@Tag(name = "Jobs")
class JobController {
    private static final Duration LONGEST = Duration.ofDays(365);

    /** What is left out keeps its value, or gets its default. */
    record JobRequest(
            @Schema(description = "Only when the job is created") @Nullable
            String name,

            @Schema(allowableValues = {"lockstep", "free"}) @Nullable
            String mode,

            @Schema(description = "Checkpoint this often; 0s for never", example = "30m") @Nullable
            String interval,

            @Schema(description = "The deadline of each phase", example = "10m") @Nullable
            String timeout,

            @Schema(description = "How many durable epochs to keep", example = "3") @Nullable
            Integer keep,

            @Schema(description = "How many other failure domains hold each image in memory", example = "1") @Nullable
            Integer replicas) {

        Settings applyTo(Settings old) {
            if (keep != null && (keep < 1 || keep > Settings.MAX_KEEP)) {
                throw Problems.badField("keep", "must be from 1 to " + Settings.MAX_KEEP);
            }
            if (replicas != null && (replicas < 0 || replicas > Settings.MAX_REPLICAS)) {
                throw Problems.badField("replicas", "must be from 0 to " + Settings.MAX_REPLICAS);
            }
            return new Settings(
                    mode == null ? old.mode() : Problems.choice("mode", mode, List.of(Mode.values())),
                    interval == null ? old.interval() : Problems.duration("interval", interval, Duration.ZERO, LONGEST),
                    timeout == null
                            ? old.timeout()
                            : Problems.duration("timeout", timeout, Duration.ofMillis(100), LONGEST),
                    Objects.requireNonNullElse(keep, old.keep()),
                    Objects.requireNonNullElse(replicas, old.replicas()));
        }
    }

    record RestartRequest(
            @Schema(description = "The newest of the job's lineage, if left out") @Nullable
            Long epoch) {}

    private final JobService service;

    JobController(JobService service) {
        this.service = service;
    }

    @GetMapping
    @Operation(summary = "List the jobs")
    ResponseEntity<List<JobView>> listJobs(@AuthenticationPrincipal Grant caller, @ParameterObject Paging paging) {
        return paging.answer(service.list(caller, paging), JobView::name);
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Create a job with its settings", description = "A job's first attach creates it too.")
    ResponseEntity<JobView> createJob(@AuthenticationPrincipal Grant caller, @RequestBody JobRequest request) {
        String name = Problems.validName("name", Problems.required("name", request.name));
        if (!caller.owns(name)) {
            throw Problems.forbidden(caller.describe());
        }
        JobView job = service.create(name, request.applyTo(Settings.DEFAULTS));
        return ResponseEntity.created(URI.create("/api/v1/jobs/" + job.name())).body(job);
    }

    @GetMapping("/{job}")
    @Operation(summary = "Show a job and its ranks")
    JobView getJob(@PathVariable String job) {
        return service.get(job);
    }

    @PatchMapping("/{job}")
    @Operation(summary = "Change a job's settings")
    JobView updateJob(@PathVariable String job, @RequestBody JobRequest request) {
        if (request.name != null && !request.name.equals(job)) {
            throw Problems.badField("name", "cannot be changed");
        }
        return service.update(job, request::applyTo);
    }

    @DeleteMapping("/{job}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(
            summary = "Delete a job and all its checkpoints",
            description = "202 if the store has yet to be cleared.")
    ResponseEntity<Void> deleteJob(@PathVariable String job) {
        return ResponseEntity.status(service.delete(job) ? HttpStatus.NO_CONTENT : HttpStatus.ACCEPTED)
                .build();
    }

    @PostMapping("/{job}/restarts")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(
            summary = "Roll a job back",
            description =
                    "Living ranks roll back in place. For a job that is not running, it sets where the next launch resumes.")
    ResponseEntity<JobView> restartJob(
            @PathVariable String job, @RequestBody(required = false) @Nullable RestartRequest request) {
        JobView view = service.restart(job, request == null ? null : request.epoch);
        return ResponseEntity.accepted()
                .location(URI.create("/api/v1/jobs/" + job))
                .body(view);
    }
}
