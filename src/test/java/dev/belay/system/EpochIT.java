package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Epochs that an operator or the clock starts on a running job. */
class EpochIT extends SystemTest {
    private static final List<String> BEFORE_COMMIT = List.of("pausing", "capturing", "replicating");

    @Test
    void tenCallersAtOnce() throws Exception {
        Ranks ranks = job.set("keep", 20).run(a, b);

        List<Epoch> started = atOnce(10, () -> api.checkpoint(job.name()));

        eventually().until(() -> {
            List<Epoch> epochs = api.epochs(job.name());
            assertThat(epochs)
                    .filteredOn(epoch -> BEFORE_COMMIT.contains(epoch.state()))
                    .hasSizeLessThan(2);
            return epochs.getFirst().settled(DURABLE);
        });
        assertThat(started)
                .map(epoch -> job.settle(epoch, COMMITTED))
                .allMatch(epoch -> epoch.reached(COMMITTED) || epoch.state().equals("dropped"));
        assertThat(api.epochs(job.name())).extracting(Epoch::step).isSortedAccordingTo(Comparator.reverseOrder());
        assertThat(api.epochs(job.name()).getFirst().state()).isEqualTo("durable");
        ranks.all().forEach(Puppet::awaitProgress);
    }

    @Test
    void oneKeyMakesOneEpoch() throws Exception {
        job.run(a, b);

        List<Epoch> started = atOnce(2, () -> api.checkpoint(job.name(), null, "nightly"));
        Epoch done = job.settle(started.getFirst(), DURABLE);
        Epoch again = api.checkpoint(job.name(), null, "nightly");

        assertThat(List.of(started.getLast(), again)).extracting(Epoch::epoch).containsOnly(done.epoch());
        assertThat(api.epochs(job.name()))
                .singleElement()
                .extracting(Epoch::state)
                .isEqualTo("durable");
        assertThat(api.checkpoint(job.name(), null, "weekly").epoch()).isGreaterThan(done.epoch());
    }

    @Test
    void aStopWaitsUntilTheEpochIsDurable() throws Exception {
        Ranks ranks;
        Epoch epoch;
        try (var _ = job.blockStore()) {
            ranks = job.run(a, b);
            epoch = job.settle(api.checkpoint(job.name(), DURABLE, null), COMMITTED);
            assertThat(epoch.state()).isEqualTo("committed");
            assertThat(api.await(epoch, DURABLE, Duration.ofSeconds(1)).state()).isEqualTo("committed");
            assertThat(ranks.all()).allMatch(rank -> rank.process().alive());
        }

        assertThat(ranks.all()).map(rank -> rank.process().awaitExit()).containsOnly(75);
        assertThat(api.epoch(job.name(), epoch.epoch()).state()).isEqualTo("durable");
        assertThat(ranks.all().stream()
                        .map(rank -> rank.process().awaitLine("stopped at "))
                        .distinct())
                .hasSize(1);
        job.awaitState("stopped");
        job.launch(a, b).protect("state", 100_000).resume(epoch.step());
    }

    @Test
    void aStopThatCannotBecomeDurableIsCalledOff() throws Exception {
        try (var _ = job.blockStore()) {
            Ranks ranks = job.set("timeout", "3s").run(a, b);

            long epoch = api.checkpoint(job.name(), DURABLE, null).epoch();

            eventually().until(() -> api.epoch(job.name(), epoch).cause() != null);
            ranks.all().forEach(Puppet::awaitProgress);
            assertThat(job.status().state()).isEqualTo("running");
        }
    }

    @Test
    void aStopAtCommittedNeedsNoStore() throws Exception {
        try (var _ = job.blockStore()) {
            Ranks ranks = job.run(a, b);

            Epoch epoch = job.settle(api.checkpoint(job.name(), COMMITTED, null), COMMITTED);

            assertThat(ranks.all()).map(rank -> rank.process().awaitExit()).containsOnly(75);
            job.launch(a, b).protect("state", 100_000).resume(epoch.step());
        }
    }

    @Test
    void aFrozenRankFailsTheEpochAndHoldsUpNoOther() throws Exception {
        Ranks ranks = job.run(a, b, b);
        Epoch earlier = job.checkpoint(DURABLE);
        job.set("timeout", "2s");

        try (var _ = ranks.get(2).freeze()) {
            Epoch epoch = job.settle(api.checkpoint(job.name()), COMMITTED);

            assertThat(epoch.state()).isEqualTo("failed");
            assertThat(epoch.cause()).containsIgnoringCase("rank 2");
            ranks.get(0).awaitProgress();
            ranks.get(1).awaitProgress();
        }

        assertThat(job.status().lastDurable().epoch()).isEqualTo(earlier.epoch());
        job.set("timeout", "10m").checkpoint(DURABLE);
    }

    @Test
    void anIntervalTakesCheckpointsAndKeepsTheNewest() {
        Ranks ranks = job.set("keep", 2).set("interval", "300ms").run(a, b);

        eventually()
                .until(
                        job::status,
                        status -> status.lastDurable() != null
                                && status.lastDurable().epoch() >= 4);
        assertThat(api.epochs(job.name())).extracting(Epoch::trigger).containsOnly("interval");

        job.set("interval", "0s");
        Epoch last = job.checkpoint(DURABLE);
        long fiveIntervalsOn = ranks.get(0).awaitProgress() + 300;
        eventually().until(ranks.get(0)::awaitProgress, step -> step > fiveIntervalsOn);
        assertThat(api.epochs(job.name()).getFirst().epoch()).isEqualTo(last.epoch());
        eventually()
                .untilAsserted(() -> assertThat(api.epochs(job.name()))
                        .filteredOn(epoch -> epoch.reached(COMMITTED))
                        .hasSize(2));
    }

    private static <T> List<T> atOnce(int callers, Callable<T> call) throws InterruptedException {
        var together = new CyclicBarrier(callers);
        Callable<T> caller = () -> {
            together.await();
            return call.call();
        };
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            return threads.invokeAll(Collections.nCopies(callers, caller)).stream()
                    .map(Future::resultNow)
                    .toList();
        }
    }
}
