package dev.belay.service.coordinator.jobs;

import dev.belay.service.config.Role;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.net.URI;
import java.time.Duration;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/jobs/{job}/verifications")
@Tag(name = "Verifications")
class AuditController {
    private final JobService service;

    AuditController(JobService service) {
        this.service = service;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(
            summary = "Read every copy of a job's checkpoints, and repair what can be",
            description = "If a verification is under way, a new one follows it.")
    ResponseEntity<AuditView> verifyJob(@PathVariable String job) {
        AuditView audit = service.beginAudit(job);
        return ResponseEntity.accepted()
                .location(URI.create("/api/v1/jobs/" + job + "/verifications/latest"))
                .body(audit);
    }

    @GetMapping("/latest")
    @Operation(
            summary = "Show the latest verification",
            description = "With wait, it answers once that is done, or the timeout has passed.")
    AuditView getVerification(
            @PathVariable String job,
            @RequestParam(defaultValue = "false") boolean wait,
            @RequestParam(defaultValue = "60s") String timeout) {
        Duration patience = Problems.duration("timeout", timeout, Duration.ZERO, Duration.ofHours(1));
        return service.audit(job, wait ? patience : Duration.ZERO);
    }
}
