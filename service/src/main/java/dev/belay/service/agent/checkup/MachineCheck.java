package dev.belay.service.agent.checkup;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.Fabrics;
import dev.belay.dataplane.fabric.verbs.PortChoice;
import dev.belay.dataplane.fabric.verbs.VerbsSurvey;
import dev.belay.dataplane.verbs.Port;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.PoolSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Examines this machine's RDMA ports and limits as a configuration would use them. It changes nothing. */
public record MachineCheck(BelayProperties properties) {
    private static final long SOCKET_BUFFER_WANTED = 4L << 20;

    /** For a machine with no agent: also opens the fabric, as an agent would. */
    public List<Finding> withoutAgent() throws IOException {
        try (Fabric fabric = Fabrics.open(properties.fabricConfig())) {
            return with(fabric.kind(), fabric.description(), fabric.rails());
        } catch (IOException | IllegalArgumentException e) {
            VerbsSurvey survey = VerbsSurvey.take(properties.fabricConfig().withKind(FabricConfig.Kind.AUTO));
            List<Finding> findings = new ArrayList<>(ports(survey));
            findings.add(Finding.problem(
                    "fabric", String.valueOf(e.getMessage()), "an agent cannot start until that is put right"));
            int rails = (int) survey.ports().stream()
                    .filter(port -> port.verdict() == PortChoice.Verdict.CHOSEN)
                    .count();
            findings.add(memory(rails));
            return findings;
        }
    }

    List<Finding> with(String kind, String description, int rails) throws IOException {
        boolean verbs = kind.equals("verbs");
        List<Finding> findings = new ArrayList<>(ports(VerbsSurvey.take(properties.fabricConfig())));
        findings.add(Finding.ok("fabric", description));
        findings.add(memory(verbs ? rails : 0));
        if (!verbs) {
            socketBuffers().ifPresent(findings::add);
        }
        return findings;
    }

    private static List<Finding> ports(VerbsSurvey survey) {
        if (survey.ports().isEmpty()) {
            return List.of(Finding.note("devices", survey.toString(), null));
        }
        List<Finding> findings = new ArrayList<>();
        for (PortChoice choice : survey.ports()) {
            String check = "port " + choice.name();
            // The reason for an unusable port is its fault, a semicolon, and its cure.
            String[] reason = choice.reason().split("; ", 2);
            String cure = reason.length > 1 ? reason[1] : null;
            boolean matters = survey.config().kind() != FabricConfig.Kind.SOCKETS;
            findings.add(
                    switch (choice.verdict()) {
                        case CHOSEN -> Finding.ok(check, choice.reason());
                        case PASSED_OVER -> Finding.note(check, reason[0], cure);
                        case UNUSABLE ->
                            new Finding(
                                    check, matters ? Finding.Verdict.PROBLEM : Finding.Verdict.NOTE, reason[0], cure);
                    });
            Port port = choice.port();
            if (port != null && port.ethernet() && choice.verdict() != PortChoice.Verdict.PASSED_OVER) {
                findings.add(Finding.note("GIDs of " + choice.name(), gids(choice, port, survey.config()), null));
            }
        }
        return findings;
    }

    private static String gids(PortChoice choice, Port port, FabricConfig config) {
        return port.gids().stream()
                .map(entry -> entry.index() + ": " + entry.gid() + " ("
                        + (entry.equals(choice.gid())
                                ? "chosen"
                                : Objects.requireNonNullElse(PortChoice.objection(port, entry, config), "usable"))
                        + ")")
                .collect(Collectors.collectingAndThen(Collectors.joining(", "), all -> all.isEmpty() ? "none" : all));
    }

    private Finding memory(int pinningRails) throws IOException {
        PoolSize pool = PoolSize.of(properties, pinningRails);
        if (pool.lockable() < pool.wanted()) {
            return new Finding(
                    "memlock",
                    pool.isPossible() ? Finding.Verdict.NOTE : Finding.Verdict.PROBLEM,
                    pool.describeShortfall(),
                    PoolSize.CURE);
        }
        return Finding.ok(
                "memlock",
                (pinningRails == 0 ? "nothing is pinned for" : "enough for") + " a pool of " + (pool.bytes() >> 20)
                        + " MiB");
    }

    private static Optional<Finding> socketBuffers() throws IOException {
        Path setting = Path.of("/proc/sys/net/core/rmem_max");
        // Older kernels show it only in the host's network namespace.
        long most = Files.exists(setting)
                ? Long.parseLong(Files.readAllLines(setting).getFirst().strip())
                : Long.MAX_VALUE;
        return Optional.of(Finding.note(
                        "socket buffers",
                        "net.core.rmem_max is " + most + ", so bursts of datagrams may be dropped and sent again",
                        "sysctl -w net.core.rmem_max=" + SOCKET_BUFFER_WANTED))
                .filter(_ -> most < SOCKET_BUFFER_WANTED);
    }
}
