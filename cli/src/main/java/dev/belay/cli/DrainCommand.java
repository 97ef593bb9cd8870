package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Node;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "drain",
        description =
                "Empty a node: move its ranks to spares or else save and stop their jobs, flush its images and move its replicas.")
final class DrainCommand extends ApiCommand {
    @Parameters(paramLabel = "NODE", description = "The node's name.")
    private String name = "";

    @Option(names = "--keep-ranks", description = "Leave the jobs that have ranks there running.")
    private boolean keepRanks;

    @Option(
            names = "--undo",
            description = "Let the node take ranks and replicas again, as a restart of its agent does.")
    private boolean undo;

    @Mixin
    private WaitOptions wait = new WaitOptions();

    @Override
    void run(Api api) throws InterruptedException {
        Node node = undo ? api.undrain(name) : api.drain(name, !keepRanks);
        try (var waiting = new Waiting(wait.timeout)) {
            while (!wait.noWait && node.state().equals("draining")) {
                waiting.still("node " + name + " still has ranks or images of " + String.join(", ", node.jobs()));
                Thread.sleep(Waiting.TICK);
                node = api.node(name);
            }
        }
        if (!undo && !node.state().startsWith("drain")) {
            throw new Failure(Exit.FAILED, "The drain was cut short: node " + name + " is " + node.state() + ".");
        } else if (json) {
            printJson(api.document("nodes", name));
        } else {
            System.out.println("Node " + name + " is " + node.state() + ".");
        }
    }
}
