package dev.belay.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What needs no agent. The system tests run the binding against a cluster. */
class RankTest {
    @Test
    void everyVirtualThreadGetsItsOwnError() throws Exception {
        Callable<BelayException> emptyName =
                () -> catchThrowableOfType(BelayException.class, () -> Rank.attach("", 0, 1, Rank.Mode.LOCKSTEP));
        Callable<BelayException> noHandle = () -> catchThrowableOfType(
                BelayException.class, () -> Library.check(() -> (int) Library.DETACH.invokeExact(MemorySegment.NULL)));
        var calls = IntStream.range(0, 1000)
                .mapToObj(i -> i % 2 == 0 ? emptyName : noHandle)
                .toList();

        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var failures = threads.invokeAll(calls);
            for (int i = 0; i < calls.size(); i++) {
                assertThat(failures.get(i).get().reason()).isEqualTo(BelayException.Reason.INVALID);
                assertThat(failures.get(i).get()).hasMessageContaining(i % 2 == 0 ? "name" : "handle");
            }
        }
    }

    @Test
    void aNameIsNotCutShortAtANul() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Rank.attach("job\0other", 0, 1, Rank.Mode.LOCKSTEP))
                .withMessageContaining("NUL");
    }
}
