package dev.belay.service.agent.rank;

import dev.belay.service.checkpoint.Fields;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.RankReport;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The frames on a rank's socket, as libbelay's {@code frame.h} has them: a 32-bit body length, a 32-bit type and the
 * body, in the machine's byte order. {@code text} is a 32-bit length and that many bytes; {@code (…)*} repeats to the
 * end of the body.
 *
 * <pre>
 * rank to agent                                        agent to rank
 * HELLO       version messaged ticket:text flags       RESULT    code value:64 sentence…
 *             rank ranks job:text token:text           WELCOME   rank ranks; control page, arena
 *             (variable:text)*                         TICKET    ticket…
 * EXPECT      bytes:64                                 PORT      the port's descriptors
 * REGIONS     (bytes:64 name:text)*                    MAP       (offset:64 bytes:64)*
 * RESTORE                                              COPY_OUT  (region from:64 to:64 bytes:64)*
 * SAFEPOINT   step:64                                  COPY_IN   the same; the arena to read
 * CHECKPOINT  step:64 count:64                         NUDGE     a waiting send or receive should POLL
 * WAIT        level                                    BUSY      the call is still being worked on
 * POLL        port peer timeout reason:text
 * DETACH
 * COPIED      error:text, once for each COPY
 * REDIAL      the agent was silent for too long
 * </pre>
 */
final class RankFrames {
    static final int VERSION = 1;
    static final int HEADER_BYTES = 8;
    static final int HELLO_MAX_BYTES = 256 << 10;
    static final int MAX_BYTES = 64 << 20;

    static final int HELLO = 1;
    static final int EXPECT = 2;
    static final int REGIONS = 3;
    static final int RESTORE = 4;
    static final int SAFEPOINT = 5;
    static final int CHECKPOINT = 6;
    static final int WAIT = 7;
    static final int POLL = 8;
    static final int DETACH = 9;
    static final int COPIED = 10;
    static final int REDIAL = 11;

    static final int RESULT = 64;
    static final int WELCOME = 65;
    static final int TICKET = 66;
    static final int PORT = 67;
    static final int MAP = 68;
    static final int COPY_OUT = 69;
    static final int COPY_IN = 70;
    static final int NUDGE = 71;
    static final int BUSY = 72;

    private static final List<Call.Port> PORTS = List.of(Call.Port.MISSING, Call.Port.WORKING, Call.Port.BROKEN);
    private static final int FLAG_FREE = 1;
    private static final int MAX_REGIONS = 200_000;
    private static final int NAME_MAX_LENGTH = 255;
    private static final long STATE_MAX_BYTES = 1L << 40;

    private RankFrames() {}

    static ByteBuffer body(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
    }

    /** Throws {@link IllegalArgumentException} with a sentence for the rank, or {@link BufferUnderflowException}. */
    static Hello hello(ByteBuffer in, int pid) {
        int version = in.getInt();
        if (version != VERSION) {
            throw new IllegalArgumentException("libbelay speaks protocol " + version + " and the agent " + VERSION
                    + ": use the library that came with the agent");
        }
        boolean messaged = in.getInt() != 0;
        byte[] ticket = Fields.bytes(in);
        int flags = in.getInt();
        if ((flags & ~FLAG_FREE) != 0) {
            throw new IllegalArgumentException("unknown flags 0x" + Integer.toHexString(flags));
        }
        int rank = in.getInt();
        int ranks = in.getInt();
        String job = lenientText(in);
        String token = lenientText(in);
        List<String> variables = new ArrayList<>();
        while (in.hasRemaining()) {
            variables.add(lenientText(in));
        }
        Launcher launcher = Launcher.of(variables);
        return new Hello(
                launcher.job(job),
                launcher.claim(rank, ranks, flags == FLAG_FREE, pid, token),
                ticket.length == 0
                        ? null
                        : Ticket.readFrom(body(ticket.length).put(ticket).flip(), messaged));
    }

    static Call call(int type, ByteBuffer in) {
        return switch (type) {
            case REGIONS -> regions(in);
            case RESTORE -> new Call.Restore();
            case SAFEPOINT -> new Call.Safepoint(within(in.getLong(), 0, Long.MAX_VALUE - 1));
            case CHECKPOINT ->
                new Call.Checkpoint(within(in.getLong(), 0, Long.MAX_VALUE - 1), within(in.getLong(), 1, 1L << 56));
            case WAIT -> new Call.Wait(within(in.getInt(), 1, 2) == 1 ? EpochState.COMMITTED : EpochState.DURABLE);
            case POLL ->
                new Call.Poll(
                        PORTS.get((int) within(in.getInt(), 0, 2)),
                        (int) within(in.getInt(), -1, RankReport.MAX_RANKS - 1),
                        in.getInt(),
                        sentence(in));
            default -> throw new IllegalArgumentException("unknown frame type " + type);
        };
    }

    static long expectedBytes(ByteBuffer in) {
        return Math.clamp(in.getLong(), 0, STATE_MAX_BYTES);
    }

    /** A rank's words, made fit for a log line. */
    static String sentence(ByteBuffer in) {
        String text = lenientText(in).replaceAll("\\p{Cntrl}", " ");
        return text.substring(0, Math.min(text.length(), 500));
    }

    static ByteBuffer result(Result result) {
        byte[] text = result.text().getBytes(StandardCharsets.UTF_8);
        return body(12 + text.length)
                .putInt(result.code().number)
                .putLong(result.value())
                .put(text);
    }

    static ByteBuffer plan(List<Move> moves) {
        ByteBuffer out = body(28 * moves.size());
        for (Move move : moves) {
            out.putInt(move.region())
                    .putLong(move.regionOffset())
                    .putLong(move.arenaOffset())
                    .putLong(move.bytes());
        }
        return out;
    }

    private static Call regions(ByteBuffer in) {
        List<Call.Region> table = new ArrayList<>();
        Set<String> names = new HashSet<>();
        long total = 0;
        while (in.hasRemaining()) {
            long bytes = within(in.getLong(), 0, STATE_MAX_BYTES);
            String name;
            try {
                name = Fields.text(in);
            } catch (IllegalArgumentException e) {
                return new Call.BadRegions("the name of protected region number " + table.size() + " is not UTF-8");
            }
            if (name.length() > NAME_MAX_LENGTH || !names.add(name) || names.size() > MAX_REGIONS) {
                throw new IllegalArgumentException("a region table that libbelay would not have sent");
            }
            table.add(new Call.Region(name, bytes));
            total += bytes;
        }
        return total > STATE_MAX_BYTES
                ? new Call.BadRegions("the rank protects " + total + " bytes; the limit is 1 TiB")
                : new Call.Regions(table);
    }

    private static String lenientText(ByteBuffer in) {
        return new String(Fields.bytes(in), StandardCharsets.UTF_8);
    }

    private static long within(long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(value + " is not within " + least + " to " + most);
        }
        return value;
    }
}
