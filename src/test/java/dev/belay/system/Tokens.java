package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.system.lab.Ranks;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;

/** The books of a job of {@code c/tokens.c}. */
record Tokens(Ranks ranks) {
    static final int RANKS = 4;
    private static final int TOKENS = 16 * RANKS;

    /** Every VC must come to life again after a strike. */
    void awaitTraffic() {
        Ledger before = ledger();
        eventually().untilAsserted(() -> {
            Ledger now = ledger();
            forEachVc((from, to) -> assertThat(now.received(from, to))
                    .as("messages from %d to %d", from, to)
                    .isGreaterThan(before.received(from, to)));
        });
    }

    void audit() {
        ranks.succeed("settle");
        eventually().untilAsserted(() -> {
            Ledger now = ledger();
            forEachVc((from, to) -> assertThat(now.received(from, to))
                    .as("messages from %d to %d", from, to)
                    .isEqualTo(now.sent(from, to)));
        });
        assertThat(ledger().tokens()).isEqualTo(TOKENS);
        ranks.succeed("play");
    }

    private static void forEachVc(BiConsumer<Integer, Integer> check) {
        for (int from = 0; from < RANKS; from++) {
            for (int to = 0; to < RANKS; to++) {
                if (from != to) {
                    check.accept(from, to);
                }
            }
        }
    }

    private Ledger ledger() {
        return new Ledger(ranks.ask("report").stream()
                .map(reply -> Arrays.stream(reply.text().split(" ", -1))
                        .map(Long::valueOf)
                        .toList())
                .toList());
    }

    /** The ranks' reports: each has its tokens, and then what it sent to and received from each rank. */
    private record Ledger(List<List<Long>> reports) {
        long tokens() {
            return reports.stream().mapToLong(List::getFirst).sum();
        }

        long sent(int from, int to) {
            return reports.get(from).get(1 + 2 * to);
        }

        long received(int from, int to) {
            return reports.get(to).get(2 + 2 * from);
        }
    }
}
