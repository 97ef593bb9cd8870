package dev.belay.service.agent.rank;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.testing.Fuzzer;
import dev.belay.service.cluster.RankReport;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Whatever a rank sends is either refused in one of the two ways that the listener counts, or is within its bounds. */
public class RankFramesFuzzTest {
    private static byte[] input(int type, Object... fields) {
        ByteBuffer out = RankFrames.body(256).put((byte) type);
        for (Object field : fields) {
            switch (field) {
                case Integer number -> out.putInt(number);
                case Long number -> out.putLong(number);
                default ->
                    out.putInt(field.toString().length()).put(field.toString().getBytes(StandardCharsets.US_ASCII));
            }
        }
        byte[] bytes = new byte[out.position()];
        out.get(0, bytes);
        return bytes;
    }

    @Test
    void fuzz() throws Exception {
        Fuzzer.run(
                getClass(),
                100_000,
                input(
                        RankFrames.HELLO,
                        1,
                        0,
                        "",
                        1,
                        -1,
                        -1,
                        "",
                        "token",
                        "BELAY_JOB=j",
                        "PMI_RANK=1",
                        "PMI_SIZE=2",
                        "BELAY_FRESH=1"),
                input(RankFrames.HELLO, 1, 1, "x".repeat(Ticket.BYTES), 0, 0, 1, "job", "token", "SLURM_JOB_ID=7"),
                input(RankFrames.REGIONS, 8L, "a", 1L << 31, "b"),
                input(RankFrames.CHECKPOINT, 5L, 1L, 2),
                input(RankFrames.STREAMED, 1, 0, 1, 4096, 4, 1, 420, 7L, 0L, 9, "a/b"),
                input(RankFrames.READ, 3L, 0, 77L, 0L, 10L),
                input(RankFrames.WAIT, 2, 1),
                input(RankFrames.ERRAND, 3, 0L, "keep", "5"),
                input(RankFrames.POLL, 2, 0, -1, "why"));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length == 0) {
            return;
        }
        ByteBuffer body = ByteBuffer.wrap(input, 1, input.length - 1).slice().order(ByteOrder.nativeOrder());
        try {
            if (input[0] == RankFrames.HELLO) {
                check(RankFrames.hello(body, 1));
            } else {
                check(RankFrames.call(input[0], body));
            }
        } catch (IllegalArgumentException | BufferUnderflowException refused) {
            // Any other exception is a finding.
        }
    }

    private static void check(Hello hello) {
        RankReport.Claim claim = hello.claim();
        assertThat(hello.job()).matches("[A-Za-z0-9][\\w.-]{0,127}");
        assertThat(claim.ranks()).isBetween(1, RankReport.MAX_RANKS);
        assertThat(claim.rank()).isBetween(0, claim.ranks() - 1);
        assertThat(claim.launch()).doesNotContain("\n").hasSizeLessThanOrEqualTo(256);
    }

    private static void check(Call.Note note) {
        if (note instanceof Call.Chunk chunk) {
            assertThat(chunk.length()).isBetween(1, 1 << 20);
        } else if (note instanceof Call.Closed closed) {
            assertThat(closed.object().name()).isNotEmpty().doesNotContain("\0");
            assertThat(closed.tail().start() + closed.tail().length()).isNotNegative();
        }
    }

    private static void check(Call call) {
        switch (call) {
            case Call.Regions(List<Call.Region> table) -> {
                assertThat(table).extracting(Call.Region::name).doesNotHaveDuplicates();
                assertThat(table).allMatch(region -> region.bytes() >= 0);
                assertThat(table.stream().mapToLong(Call.Region::bytes).sum()).isBetween(0L, 1L << 40);
            }
            case Call.Safepoint(long step, boolean _) -> assertThat(step + 1).isPositive();
            case Call.Streamed streamed -> streamed.notes().forEach(RankFramesFuzzTest::check);
            case Call.Read read ->
                assertThat(List.of(read.start(), read.bytes())).allMatch(number -> number >= 0);
            case Call.Checkpoint(long step, long count, int _) ->
                assertThat(List.of(step + 1, count + 1)).allMatch(number -> number > 0);
            case Call.Poll poll -> {
                assertThat(poll.peer()).isBetween(-1, RankReport.MAX_RANKS - 1);
                assertThat(poll.reason()).doesNotContain("\n");
            }
            case Call.BadRegions _, Call.Restore _, Call.Wait _, Call.Discard _, Call.Ask _, Call.Listing _ -> {}
        }
    }
}
