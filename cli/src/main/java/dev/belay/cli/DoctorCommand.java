package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.ApiException;
import dev.belay.cli.api.Finding;
import dev.belay.cli.local.Distribution;
import dev.belay.cli.text.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;
import tools.jackson.databind.JsonNode;

@Command(
        name = "doctor",
        description = {
            "Check devices, GIDs, locked memory, the store and a real read from each peer.",
            "It asks this node's agent. Where none runs, or given options of `belay server`, it checks what a server"
                    + " with those options would find."
        })
final class DoctorCommand implements Callable<Integer> {
    @Option(
            names = "--node",
            paramLabel = "NAME",
            description = "Ask that node's agent, at the URL that the coordinator has for it.")
    private @Nullable String node;

    @Option(names = "--json", description = "Print the findings as JSON.")
    private boolean json;

    @Unmatched
    private List<String> serverOptions = new ArrayList<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (node != null && !serverOptions.isEmpty()) {
            throw new Failure(Exit.USAGE, "--node asks a running agent, which has its own options.");
        }
        Optional<JsonNode> answer = serverOptions.isEmpty() ? askAgent() : Optional.empty();
        JsonNode document = answer.isPresent() ? answer.get() : checkWithoutAgent();
        List<Finding> findings = List.of(Api.JSON.treeToValue(document, Finding[].class));
        if (json) {
            ApiCommand.printJson(document);
        } else {
            System.out.println(table(findings));
        }
        return findings.stream().anyMatch(Finding::problem) ? Exit.FAILED.code : 0;
    }

    private Optional<JsonNode> askAgent() {
        var connection = new Connection(System.getenv());
        if (node != null) {
            return Optional.of(
                    connection.open(connection.open(null).node(node).url()).checkUp());
        }
        try {
            return connection.ownUrl().map(url -> connection.open(url).checkUp());
        } catch (ApiException e) {
            // A server that is only a coordinator has no checkups, and one that was killed has left its URL behind.
            if (e.status() == ApiException.UNREACHABLE || e.status() == 404) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private JsonNode checkWithoutAgent() throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of(Distribution.current().launcher().toString(), "server", "--checkup"));
        command.addAll(serverOptions);
        Process server = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        List<String> lines = server.inputReader().lines().toList();
        int status = server.waitFor();
        if (status != 0 || lines.isEmpty()) {
            throw new Failure(
                    status == Exit.USAGE.code ? Exit.USAGE : Exit.FAILED,
                    "The checkup could not run. " + String.join("\n", lines));
        }
        return Api.JSON.readTree(lines.getLast());
    }

    private static Table table(List<Finding> findings) {
        var table = new Table();
        for (Finding finding : findings) {
            table.add(finding.problem() ? "PROBLEM" : finding.verdict(), finding.check(), finding.found());
            if (finding.cure() != null) {
                table.add("", "", "Cure: " + finding.cure());
            }
        }
        return table;
    }
}
