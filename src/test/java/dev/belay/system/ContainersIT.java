package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.Bind;
import dev.belay.cli.api.Api;
import dev.belay.system.lab.Lab;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.images.builder.ImageFromDockerfile;
import tools.jackson.databind.JsonNode;

/** A coordinator, three agents and their ranks, each in a container of the project's image. */
class ContainersIT {
    private static final String TOKEN = "a-token-for-the-containers";
    private static final List<String> NODES = List.of("a", "b", "c");
    private static final String SIZE = "384";
    private static final String STEPS = "30000";

    private final List<GenericContainer<?>> containers = new ArrayList<>();
    private final String volumes = "belay-" + UUID.randomUUID();
    private DockerClient docker;
    private Network network;
    private String image;
    private GenericContainer<?> coordinator;

    @BeforeEach
    void buildImage() {
        Assumptions.assumeTrue(
                System.getenv("CI") != null || DockerClientFactory.instance().isDockerAvailable(),
                "There is no container engine");
        docker = DockerClientFactory.instance().client();
        var build = new ImageFromDockerfile()
                .withFileFromPath("Dockerfile", Lab.PROJECT.resolve("Dockerfile"))
                .withFileFromPath("target/belay", Lab.tool("belay"));
        if (System.getenv("BASE_IMAGE") != null) {
            var _ = build.withBuildArg("BASE", System.getenv("BASE_IMAGE"));
        }
        image = build.get();
        network = Network.builder()
                .createNetworkCmdModifier(made -> made.withInternal(true))
                .build();
    }

    @AfterEach
    void removeAll() {
        containers.forEach(GenericContainer::stop);
        if (network != null) {
            network.close();
            docker.listVolumesCmd()
                    .withFilter("name", List.of(volumes))
                    .exec()
                    .getVolumes()
                    .forEach(volume -> docker.removeVolumeCmd(volume.getName()).exec());
        }
    }

    @Test
    void aJobOutlivesAKilledNodeAndOneThatIsCutOff() throws Exception {
        coordinator = start(
                container("head")
                        .withNetwork(network)
                        .withNetworkAliases("head")
                        .withEnv("BELAY_URL", "http://head:7470"),
                "belay server --role coordinator --address 0.0.0.0 --store /store --belay.lease=3s");
        List<GenericContainer<?>> agents =
                NODES.stream().<GenericContainer<?>>map(this::startAgent).toList();
        eventually().ignoreExceptions().until(() -> nodesUp() == NODES.size());
        awaitSuccess(startRank("c", "undisturbed", 0, 1));

        List<GenericContainer<?>> ranks = launch("a", "b", "c");
        belay("checkpoint", "heat");
        docker.killContainerCmd(agents.get(1).getContainerId()).exec();
        docker.killContainerCmd(ranks.get(1).getContainerId()).exec();
        ranks.forEach(GenericContainer::stop);

        ranks = launch("a", "a", "c");
        assertThat(belay("status", "heat").at("/restore/epoch").asLong()).isEqualTo(1);
        String cut = agents.get(2).getContainerId();

        setLink(cut, "down");
        eventually().until(() -> nodesUp() == 1);
        setLink(cut, "up");

        ranks.forEach(this::awaitSuccess);
        assertThat(coordinator
                        .execInContainer("cmp", "/store/undisturbed", "/store/heat")
                        .getExitCode())
                .isZero();
        assertThat(nodesUp()).isEqualTo(2);
    }

    /** From a helper in the container's network namespace, so that the node keeps its address as a real one would. */
    private void setLink(String container, String state) {
        var helper = container("helper")
                .withNetworkMode("container:" + container)
                .withCreateContainerCmdModifier(made -> made.withUser("root")
                        .getHostConfig()
                        .withCapAdd(com.github.dockerjava.api.model.Capability.NET_ADMIN));
        awaitSuccess(start(helper, "ip link set eth0 " + state));
    }

    private GenericContainer<?> startAgent(String node) {
        return start(
                container(node).withNetwork(network),
                "belay server --coordinator http://head:7470 --address $(hostname -i) --store /store --memory 256MB --fabric sockets --node "
                        + node);
    }

    private List<GenericContainer<?>> launch(String... nodes) {
        var ranks = IntStream.range(0, nodes.length)
                .<GenericContainer<?>>mapToObj(rank -> startRank(nodes[rank], "heat", rank, nodes.length))
                .toList();
        eventually().until(() -> ranks.getFirst().getLogs().lines().anyMatch(line -> line.startsWith("step ")));
        return ranks;
    }

    private GenericContainer<?> startRank(String node, String job, int rank, int ranks) {
        return start(
                container(node)
                        .withNetworkMode("none")
                        .withEnv(Map.of(
                                "BELAY_JOB",
                                job,
                                "BELAY_RANK",
                                Integer.toString(rank),
                                "BELAY_RANKS",
                                Integer.toString(ranks))),
                String.join(" ", "/opt/belay/lib/programs/heat", SIZE, STEPS, "/store/" + job));
    }

    private GenericContainer<?> container(String node) {
        return new GenericContainer<>(image)
                .withEnv(Map.of("BELAY_TOKEN", TOKEN, "BELAY_SOCKET", "/run/belay/agent.sock"))
                .withStartupCheckStrategy(new org.testcontainers.containers.startupcheck.StartupCheckStrategy() {
                    // Some end at once, and their exit is looked at later.
                    @Override
                    public StartupStatus checkStartupState(DockerClient client, String id) {
                        return StartupStatus.SUCCESSFUL;
                    }
                })
                .withCreateContainerCmdModifier(made -> made.withEntrypoint("sh", "-c")
                        .getHostConfig()
                        .withBinds(Bind.parse(volumes + ":/store"), Bind.parse(volumes + "-" + node + ":/run/belay")));
    }

    private GenericContainer<?> start(GenericContainer<?> container, String command) {
        containers.add(container);
        container.withCommand(new String[] {"exec " + command}).start();
        return container;
    }

    private void awaitSuccess(GenericContainer<?> container) {
        int status = docker.waitContainerCmd(container.getContainerId())
                .start()
                .awaitStatusCode(3 * Lab.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(status).as(container::getLogs).isZero();
    }

    private long nodesUp() throws Exception {
        return belay("status")
                .path("nodes")
                .valueStream()
                .filter(node -> node.path("state").asString().equals("up"))
                .count();
    }

    private JsonNode belay(String... arguments) throws IOException, InterruptedException {
        var result =
                coordinator.execInContainer(Stream.of(Stream.of("belay"), Stream.of(arguments), Stream.of("--json"))
                        .flatMap(words -> words)
                        .toArray(String[]::new));
        if (result.getExitCode() != 0) {
            throw new IOException(result.getStderr() + coordinator.getLogs());
        }
        return Api.JSON.readTree(result.getStdout());
    }
}
