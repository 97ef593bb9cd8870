package dev.belay.service.coordinator.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.vc.Tally;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.JobReport;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MessageAccountsTest {
    private static MessageAccounts accounts(Tally... byRank) {
        return new MessageAccounts(IntStream.range(0, byRank.length)
                .mapToObj(rank -> new JobReport.Capture(
                        new CutId(1, 1), rank, 0, JobReport.Calls.NONE, byRank[rank], null, null, null))
                .toList());
    }

    @Test
    void aRankIsOwedWhatItHadNotConsumedEvenFromASenderItNeverHeardOf() {
        MessageAccounts accounts = accounts(
                new Tally(Map.of(1, 5L, 2, 1L), Map.of(), Map.of(), false),
                new Tally(Map.of(), Map.of(0, 5L), Map.of(), false),
                new Tally(Map.of(), Map.of(), Map.of(), false),
                new Tally(Map.of(), Map.of(), Map.of(), true));

        assertThat(accounts.owed()).isEqualTo(Map.of(2, Map.of(0, 1L), 3, Map.of()));
        assertThat(accounts.orphan()).isEmpty();
    }

    @Test
    void aMessageConsumedBeforeItWasSentSpoilsTheCut() {
        assertThat(accounts(
                                new Tally(Map.of(1, 5L), Map.of(), Map.of(), false),
                                new Tally(Map.of(), Map.of(0, 6L), Map.of(), false))
                        .orphan())
                .contains("rank 1 had consumed more than rank 0 had sent at the cut");
    }
}
