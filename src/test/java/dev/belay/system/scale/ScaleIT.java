package dev.belay.system.scale;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.local.LocalCluster;
import dev.belay.service.store.DirectoryStore;
import dev.belay.service.store.StoreMarker;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.TestJob;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Epochs of one job on many agents. {@code make bench-scale} runs it with more of them, for its times. */
class ScaleIT {
    private static final int EPOCHS = Integer.getInteger("belay.epochs", 2);

    static Stream<Integer> agents() {
        return Stream.of(System.getProperty("belay.agents", "200").split(",", -1))
                .map(Integer::valueOf);
    }

    @ParameterizedTest
    @MethodSource("agents")
    void everyEpochBecomesDurable(int count) throws Exception {
        var agents = new ArrayList<StandIn>();
        try (var lab = new Lab("scale-" + count)) {
            LocalCluster cluster = lab.cluster();
            String store = StoreMarker.read(new DirectoryStore(cluster.store()))
                    .orElseThrow()
                    .id();
            TestJob job = lab.job("wide");
            for (int index = 0; index < count; index++) {
                agents.add(new StandIn(
                        URI.create(cluster.coordinator().url()), cluster.token(), store, job.name(), index, count));
            }
            eventually()
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> lab.api().jobs().stream().anyMatch(Job::running));

            ProcessHandle coordinator = lab.coordinator().handle();
            for (int round = 0; round < EPOCHS; round++) {
                Duration before = coordinator.info().totalCpuDuration().orElseThrow();
                long start = System.nanoTime();
                Epoch committed = job.checkpoint(Level.COMMITTED);
                long millis = (System.nanoTime() - start) / 1_000_000;
                Epoch durable = job.settle(committed, Level.DURABLE);
                assertThat(durable)
                        .extracting(Epoch::state, Epoch::captured)
                        .containsExactly("durable", count * StandIn.RANKS);
                eventually()
                        .pollInterval(Duration.ofMillis(200))
                        .until(() -> agents.stream().allMatch(StandIn::isAtRest));
                System.out.printf(
                        "%5d agents, epoch %2d: committed in %5d ms, with %5d ms of the coordinator's processor time in all; %s%n",
                        count,
                        durable.epoch(),
                        millis,
                        coordinator
                                .info()
                                .totalCpuDuration()
                                .orElseThrow()
                                .minus(before)
                                .toMillis(),
                        durable.millis());
            }
        } finally {
            for (StandIn agent : agents) {
                agent.close();
            }
        }
    }
}
