package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Job;
import dev.belay.cli.api.Node;
import dev.belay.cli.api.Plane;
import dev.belay.cli.text.Table;
import dev.belay.cli.text.Units;
import java.util.List;
import java.util.Optional;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "status", description = "Show the nodes and jobs, or one job and its ranks, or one node and its peers.")
final class StatusCommand extends ApiCommand {
    private static final int MOST_NODES_WITH_PEERS = 8;

    @Parameters(arity = "0..1", paramLabel = "JOB", converter = JobName.class, description = "The job to show.")
    private @Nullable String name;

    @Option(names = "--node", paramLabel = "NAME", description = "Show one node, with its windows, queues and peers.")
    private @Nullable String node;

    @Override
    void run(Api api) {
        if (node != null && name != null) {
            throw new Failure(Exit.USAGE, "Name a job or a node, not both.");
        } else if (node != null && json) {
            printJson(api.document("nodes", node));
        } else if (node != null) {
            System.out.println(node(api.node(node)));
        } else if (name != null && json) {
            printJson(api.document("jobs", name));
        } else if (name != null) {
            System.out.println(job(api.job(name)));
        } else if (api.callerKind().equals("tenant")) {
            showJobsAlone(api);
        } else if (json) {
            printJson(Api.JSON
                    .createObjectNode()
                    .set("nodes", api.document("nodes"))
                    .set("jobs", api.document("jobs")));
        } else {
            List<Node> nodes = api.nodes();
            System.out.println(nodes(nodes) + "\n\n" + jobs(api.jobs()));
            peers(api, nodes).ifPresent(peers -> System.out.println("\n" + peers));
        }
    }

    private void showJobsAlone(Api api) {
        if (json) {
            printJson(Api.JSON.createObjectNode().set("jobs", api.document("jobs")));
        } else {
            System.out.println(jobs(api.jobs()));
        }
    }

    private static Optional<String> peers(Api api, List<Node> nodes) {
        List<Node> up =
                nodes.stream().filter(node -> !node.state().equals("down")).toList();
        if (up.size() > MOST_NODES_WITH_PEERS) {
            return Optional.of("For a node's windows, queues and VCs by peer: belay status --node NAME");
        }
        return PlaneTables.peers(up.stream()
                .filter(_ -> up.size() > 1)
                .gather(Gatherers.mapConcurrent(MOST_NODES_WITH_PEERS, node -> api.node(node.name())))
                .toList());
    }

    private static String node(Node node) {
        Plane plane = node.dataPlane();
        String summary = nodes(List.of(node));
        if (plane == null) {
            return summary + "\n\nIts agent does not answer.";
        }
        String peers = PlaneTables.peers(List.of(node)).orElse("It has not spoken to another node.");
        return String.join("\n\n", summary, "Fabric: " + plane.description(), PlaneTables.queues(plane), peers);
    }

    private static String nodes(List<Node> nodes) {
        var table = new Table("NODE", "STATE", "DOMAIN", "FABRIC", "RANKS", "POOL", "SEEN");
        for (Node node : nodes) {
            String pool = Units.size(node.pool().usedBytes()) + " of "
                    + Units.size(node.pool().limitBytes());
            table.add(
                    node.name(),
                    node.state(),
                    node.domain(),
                    node.fabric(),
                    node.ranks(),
                    pool,
                    Units.ago(node.lastSeen()));
        }
        return nodes.isEmpty() ? "No agent has joined." : table.toString();
    }

    private static String jobs(List<Job> jobs) {
        var table = new Table("JOB", "STATE", "RANKS", "COMMITTED", "DURABLE");
        for (Job job : jobs) {
            table.add(
                    job.name(),
                    job.state(),
                    job.attached() + "/" + job.ranks(),
                    Describe.checkpoint(job.lastCommitted()),
                    Describe.checkpoint(job.lastDurable()));
        }
        return jobs.isEmpty() ? "No jobs. A job appears when its first rank attaches." : table.toString();
    }

    private static String job(Job job) {
        var facts = new Table();
        facts.add("Job", job.name());
        facts.add("State", job.cause() == null ? job.state() : job.state() + ": " + job.cause());
        facts.add("Ranks", job.attached() + " of " + job.ranks() + " attached, " + job.mode());
        facts.add("Spares", job.spares());
        facts.add("Incarnation", job.incarnation() + (job.launch() == null ? "" : ", of launch " + job.launch()));
        facts.add("Interval", job.interval());
        facts.add("Timeout", job.timeout());
        facts.add("Keep", job.keep());
        facts.add("Replicas", job.replicas());
        facts.add("Committed", Describe.checkpoint(job.lastCommitted()));
        facts.add("Durable", Describe.checkpoint(job.lastDurable()));
        if (job.restore() != null) {
            facts.add("Restored", Describe.restore(job.restore()));
            job.restore().skipped().forEach(why -> facts.add("Passed over", why));
        }
        var seats = new Table("RANK", "NODE", "PID", "STATE");
        job.seats().forEach(seat -> seats.add(seat.rank(), seat.node(), seat.pid(), seat.state()));
        return job.seats().isEmpty() ? facts.toString() : facts + "\n\n" + seats;
    }
}
