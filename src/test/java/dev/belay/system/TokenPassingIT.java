package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Ranks pass tokens while epochs, failed epochs, rollbacks and deaths strike. The ranks themselves die on any message
 * that is not the next of its VC; this checks that none is missing at the end, and no token made or lost.
 *
 * <p>{@code -Dseed=N} picks other strikes, and {@code -Drounds=N} more of them.
 */
class TokenPassingIT extends SystemTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int ROUNDS = Integer.getInteger("rounds", 6);
    private static final int RANKS = Tokens.RANKS;

    private enum Strike {
        EPOCH,
        FAILED_EPOCH,
        ROLLBACK,
        DEATH,
        DEATH_IN_AN_EPOCH
    }

    private final Random random = new Random(SEED);
    private final List<Puppet> puppets = new ArrayList<>();
    private final Tokens tokens = new Tokens(new Ranks(puppets));

    @Test
    void tokensAreConserved() {
        IntStream.range(0, RANKS).forEach(rank -> puppets.add(start(rank)));
        job.awaitState("running");
        tokens.awaitTraffic();
        job.checkpoint(COMMITTED);

        var history = new ArrayList<Strike>();
        try {
            for (int round = 0; round < ROUNDS; round++) {
                var strikes = new ArrayList<>(List.of(Strike.values()));
                Collections.shuffle(strikes, random);
                for (Strike strike : strikes) {
                    history.add(strike);
                    strike(strike);
                    tokens.awaitTraffic();
                }
                tokens.audit();
            }
        } catch (Exception | AssertionError e) {
            throw new AssertionError("With -Dseed=" + SEED + ", after " + history, e);
        }
    }

    private void strike(Strike strike) throws Exception {
        long incarnation = job.status().incarnation();
        int victim = random.nextInt(RANKS);
        switch (strike) {
            case EPOCH -> job.checkpoint(COMMITTED);
            case FAILED_EPOCH -> {
                job.set("timeout", "500ms");
                try (var _ = puppets.get(victim).freeze()) {
                    Epoch epoch = job.settle(api.checkpoint(job.name()), COMMITTED);
                    assertThat(epoch.state()).isEqualTo("failed");
                }
                job.set("timeout", "10m");
            }
            case ROLLBACK -> {
                api.restart(job.name(), null);
                job.awaitIncarnationAfter(incarnation);
            }
            case DEATH -> replace(victim, incarnation);
            case DEATH_IN_AN_EPOCH -> {
                api.checkpoint(job.name());
                replace(victim, incarnation);
            }
        }
    }

    private void replace(int rank, long incarnation) {
        assertThat(puppets.get(rank).process().alive())
                .as(puppets.get(rank).process().output())
                .isTrue();
        puppets.get(rank).process().kill();
        puppets.set(rank, start(rank));
        job.awaitIncarnationAfter(incarnation);
    }

    /** On either node, so that VCs within a node and between nodes both come and go. */
    private Puppet start(int rank) {
        boolean first = puppets.size() < RANKS;
        var node = (first ? rank % 2 == 0 : random.nextBoolean()) ? a : b;
        return job.start(node, rank, RANKS, Lab.program("tokens"), SEED);
    }
}
