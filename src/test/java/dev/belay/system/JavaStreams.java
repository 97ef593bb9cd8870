package dev.belay.system;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.belay.client.BelayException;
import dev.belay.client.BelayException.Reason;
import dev.belay.client.Checkpoint;
import dev.belay.client.Entry;
import dev.belay.client.Input;
import dev.belay.client.Kind;
import dev.belay.client.Outcome;
import dev.belay.client.Output;
import dev.belay.client.Rank;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A program of {@link JavaBindingIT}: one rank that checks streams, reading and moving regions for itself. */
final class JavaStreams {
    private static final int WRITERS = 8;
    private static final String JOB = System.getenv("BELAY_JOB");

    private final Rank rank = Rank.attach();
    private MemorySegment current = Arena.ofAuto().allocate(100).fill((byte) 1);
    private int asked;
    private long step;

    private JavaStreams() {}

    public static void main(String[] arguments) throws Exception {
        var program = new JavaStreams();
        program.theCurrentBufferIsSaved();
        program.manyThreadsWriteAtOnce();
        program.anUnfinishedStreamIsNeverSaved();
        program.aRequestIsAnsweredWithStreams();
        program.nothingOutlivesTheRank();
    }

    private void theCurrentBufferIsSaved() {
        assertThat(rank.saved()).isEmpty();
        assertThat(rank.restore()).isEmpty();
        try (var arena = Arena.ofConfined()) {
            rank.protect("dropped", arena.allocate(1));
            rank.unprotect("dropped");
        }
        rank.protect("grid", () -> {
            asked++;
            return current;
        });
        current = Arena.ofAuto().allocate(200).fill((byte) 2);
        assertThat(rank.safepoint(++step)).isEqualTo(Outcome.OK);
        assertThat(asked).isEqualTo(1);
        System.out.println("ask: for regions");
        await().pollInSameThread().forever().until(() -> rank.safepoint(++step) == Outcome.OK && asked > 1);
        var _ = IO.readln();

        try (Checkpoint saved = Checkpoint.open(JOB)) {
            assertThat(saved.list(0)).map(Entry::name).containsExactly("grid");
            current = Arena.ofAuto().allocate(saved.size(0, "grid"));
        }
        assertThat(rank.restore()).hasValue(step);
        assertThat(current.toArray(JAVA_BYTE)).hasSize(200).containsOnly(2);
        rank.unprotect("grid");
    }

    private void manyThreadsWriteAtOnce() throws Exception {
        var allOpen = new CyclicBarrier(WRITERS);
        var writers = IntStream.range(0, WRITERS).<Callable<Void>>mapToObj(writer -> () -> {
            try (Output out = rank.create("part-é" + writer)) {
                allOpen.await();
                writeInEveryWay(content(writer), out);
                out.finish();
            }
            return null;
        });
        try (var threads = Executors.newFixedThreadPool(WRITERS)) {
            for (var writer : threads.invokeAll(writers.toList())) {
                writer.get();
            }
        }
        var file = new Entry("x".repeat(4096), Kind.FILE, 0, 0640, Instant.ofEpochSecond(-5, 7));
        rank.create(file.name(), file.kind(), file.mode(), file.modified()).finish();
        save();

        try (Checkpoint saved = Checkpoint.open(JOB)) {
            assertThat(saved.step()).isEqualTo(step);
            assertThat(saved.list(0)).hasSize(WRITERS + 1).contains(file);
            for (int writer = 0; writer < WRITERS; writer++) {
                assertThat(saved.input(0, "part-é" + writer).readAllBytes()).isEqualTo(content(writer));
            }
            byte[] expected = content(3);
            Input in = saved.input(0, "part-é3");
            in.skipNBytes(in.size() - 11);
            assertThat(in.read()).isEqualTo(Byte.toUnsignedInt(expected[expected.length - 11]));
            var tail = ByteBuffer.allocateDirect(64);
            assertThat(in.read(tail)).isEqualTo(10);
            assertThat(tail.flip()).isEqualTo(ByteBuffer.wrap(expected, expected.length - 10, 10));
            assertThat(in.read()).isEqualTo(-1);
            assertThat(reason(() -> saved.size(0, "absent"))).isEqualTo(Reason.NOT_FOUND);
            assertThat(reason(() -> saved.list(1))).isEqualTo(Reason.NOT_FOUND);
        }
        assertThat(reason(() -> Checkpoint.open(JOB, 99))).isEqualTo(Reason.NOT_FOUND);
        assertThat(reason(() -> rank.create("x".repeat(4097)))).isEqualTo(Reason.INVALID);
        assertThatIllegalArgumentException().isThrownBy(() -> rank.create("\ud800"));
    }

    private void anUnfinishedStreamIsNeverSaved() throws IOException {
        long before = step;
        assertThatIOException()
                .isThrownBy(() -> rank.write("model", out -> {
                    out.write(1);
                    throw new IOException("the model could not be read");
                }));
        assertThat(rank.checkpoint(++step)).isEqualTo(Outcome.OK);
        assertThat(catchThrowableOfType(BelayException.class, rank::awaitCommitted))
                .hasMessageContaining("model");

        Checkpoint old = rank.saved().orElseThrow();
        assertThat(old.step()).isEqualTo(before);
        Input stale = old.input(0, "part-é0");
        rank.write("part-é0", out -> {
            try (out) {
                out.write(2);
            }
        });
        save();
        assertThat(rank.saved().orElseThrow().input(0, "part-é0").readAllBytes())
                .containsExactly(2);
        assertThatIllegalStateException().isThrownBy(stale::read).withMessageContaining("no longer");
    }

    private void aRequestIsAnsweredWithStreams() throws IOException {
        assertThat(rank.due(++step)).isEqualTo(Outcome.OK);
        System.out.println("ask: for streams");
        await().pollInSameThread().forever().until(() -> rank.due(++step) == Outcome.DUE);
        rank.write("answer", out -> out.write(42));
        assertThat(rank.checkpoint(step)).isEqualTo(Outcome.OK);
        rank.awaitDurable();
        assertThat(rank.saved().orElseThrow().list(0)).map(Entry::name).containsExactly("answer");
    }

    private void nothingOutlivesTheRank() {
        Output open = rank.create("open");
        Checkpoint saved = rank.saved().orElseThrow();
        rank.detach();
        assertThatIOException().isThrownBy(() -> open.write(1));
        assertThatIOException().isThrownBy(open::finish);
        assertThatIllegalStateException().isThrownBy(() -> saved.list(0));
        assertThatIllegalStateException().isThrownBy(() -> rank.create("late"));
    }

    private void save() {
        assertThat(rank.checkpoint(++step)).isEqualTo(Outcome.OK);
        rank.awaitDurable();
    }

    private static byte[] content(int writer) {
        byte[] bytes = new byte[writer * 400_003 + 1];
        new Random(writer).nextBytes(bytes);
        return bytes;
    }

    private static void writeInEveryWay(byte[] bytes, Output out) throws IOException {
        var random = new Random(bytes.length);
        for (int at = 0, count; at < bytes.length; at += count) {
            count = Math.min(1 + random.nextInt(1 << random.nextInt(17)), bytes.length - at);
            try (var arena = Arena.ofConfined()) {
                switch (count == 1 ? 0 : 1 + random.nextInt(3)) {
                    case 0 -> out.write(bytes[at]);
                    case 1 -> out.write(bytes, at, count);
                    case 2 -> out.write(ByteBuffer.wrap(bytes, at, count).asReadOnlyBuffer());
                    default -> out.write(arena.allocateFrom(JAVA_BYTE, Arrays.copyOfRange(bytes, at, at + count)));
                }
            }
        }
    }

    private static Reason reason(ThrowingCallable call) {
        return catchThrowableOfType(BelayException.class, call).reason();
    }
}
