package dev.belay.service.coordinator.jobs;

import dev.belay.service.config.Role;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/jobs/{job}/migrations")
@Tag(name = "Migrations")
class MigrationController {
    record MigrationRequest(
            @Schema(description = "The node whose ranks move") @Nullable
            String from,

            @Schema(description = "The node whose spares take them; any, if left out") @Nullable
            String to) {}

    private final JobService service;

    MigrationController(JobService service) {
        this.service = service;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Move a node's ranks to spares", description = "If that fails, they run on where they are.")
    ResponseEntity<MigrationView> migrateJob(@PathVariable String job, @RequestBody MigrationRequest request) {
        MigrationView view = service.migrate(
                job,
                Problems.validName("from", Problems.required("from", request.from)),
                request.to == null ? null : Problems.validName("to", request.to));
        return ResponseEntity.accepted()
                .location(URI.create("/api/v1/jobs/" + job + "/migrations/" + view.migration()))
                .body(view);
    }

    @GetMapping("/{migration}")
    @Operation(
            summary = "Show a job's latest migration",
            description = "With wait, it answers once that is over, or the timeout has passed.")
    MigrationView getMigration(
            @PathVariable String job,
            @PathVariable long migration,
            @RequestParam(defaultValue = "false") boolean wait,
            @RequestParam(defaultValue = "60s") String timeout) {
        Duration patience = Problems.duration("timeout", timeout, Duration.ZERO, Duration.ofHours(1));
        return service.migration(job, migration, wait ? patience : Duration.ZERO);
    }
}
