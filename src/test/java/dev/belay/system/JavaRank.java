package dev.belay.system;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.belay.client.Message;
import dev.belay.client.Outcome;
import dev.belay.client.Rank;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;

/** The program of {@link JavaBindingIT}. A line of input says how it ends: {@code throw}, {@code exit} or {@code detach}. */
final class JavaRank {
    private JavaRank() {}

    public static void main(String[] arguments) {
        Rank rank = Rank.attach();
        MemorySegment state = rank.protect("state", Arena.ofAuto().allocate(3 << 20));
        long step = rank.restore().orElse(0);
        System.out.println("began at step " + step + " with " + state.get(JAVA_BYTE, state.byteSize() - 1));

        int other = rank.count() - 1 - rank.index();
        System.out.println(
                "before any send: " + (rank.index() == 0 ? rank.receive(Rank.ANY, Duration.ofMillis(5)) : ""));
        // Larger than the binding's first buffers.
        byte[] gift = new byte[10_000];
        Arrays.fill(gift, (byte) (rank.index() + 1));
        if (rank.index() == 0) {
            rank.send(other, gift);
        }
        Message message = (Message) rank.receive(other);
        if (rank.index() != 0) {
            rank.send(other, gift);
        }
        System.out.println("got " + message.toArray().length + " bytes from " + message.from());

        state.fill((byte) (state.get(JAVA_BYTE, 0) + message.toArray()[9_999]));
        if (rank.safepoint(step) != Outcome.OK || rank.checkpoint(step + 1) != Outcome.OK) {
            throw new AssertionError("nobody asked for a stop or a restart");
        }
        rank.awaitCommitted();
        rank.awaitDurable();
        System.out.println("misuse: " + misuse(rank));

        switch (IO.readln()) {
            case "throw" -> throw new IllegalStateException("a bug in the program");
            case "exit" -> System.exit(0);
            default -> rank.detach();
        }
    }

    private static String misuse(Rank rank) {
        try (var arena = Arena.ofConfined()) {
            rank.protect("scratch", arena.allocate(1));
        }
        try {
            return rank.safepoint(99).toString();
        } catch (IllegalStateException e) {
            return e.getMessage();
        }
    }
}
