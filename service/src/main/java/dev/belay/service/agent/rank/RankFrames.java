package dev.belay.service.agent.rank;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.Fields;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Errand;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.ViewPlan;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The frames on a rank's socket, as libbelay's {@code frame.h} has them: a 32-bit body length, a 32-bit type and the
 * body, in the machine's byte order. {@code text} is a 32-bit length and that many bytes; {@code (…)*} repeats to the
 * end of the body.
 *
 * <pre>
 * rank to agent                                        agent to rank
 * HELLO       version messaged ticket:text flags       RESULT    code value:64 sentence…
 *             rank ranks job:text token:text           WELCOME   rank ranks; control page, arena. Empty for a reader
 *             (variable:text)*                         TICKET    ticket…
 * EXPECT      regions:64 streams:64                    PORT      the port's descriptors
 * REGIONS     (bytes:64 name:text)*                    MAP       (offset:64 bytes:64)*
 * RESTORE                                              COPY_OUT  (region from:64 to:64 bytes:64)*
 * SAFEPOINT   step:64 tell                             COPY_IN   the same; the arena to read, if any
 * CHECKPOINT  step:64 count:64 streams                 NUDGE     a waiting send or receive should POLL
 * WAIT        level block                              BUSY      the call is still being worked on
 * POLL        port peer timeout reason:text            DATA      more of the call's answer, which is
 * DETACH                                                 to STREAMED: (offset:64)* of the slots that are lent
 * COPIED      error:text, once for each COPY             to LIST:     epoch:64 step:64 ranks tag:64
 * REDIAL      the agent was silent for too long                       (bytes:64 modified:64 kind mode name NUL)*
 * STREAMED    more (0 stream length |
 *                   kind stream mode modified:64 tail:64 tail_bytes name:text)*
 * LIST        epoch:64 rank
 * READ        epoch:64 rank tag:64 start:64 bytes:64, which are copied in to region 0
 * REQUEST     stop
 * DISCARD
 * ERRAND      kind epoch:64 setting:text value:text, whose DATA is (epoch:64 step:64 ranks)*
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
    static final int STREAMED = 12;
    static final int LIST = 13;
    static final int READ = 14;
    static final int REQUEST = 15;

    static final int DISCARD = 16;
    static final int ERRAND = 17;
    static final int RESULT = 64;
    static final int WELCOME = 65;
    static final int TICKET = 66;
    static final int PORT = 67;
    static final int MAP = 68;
    static final int COPY_OUT = 69;
    static final int COPY_IN = 70;
    static final int NUDGE = 71;
    static final int BUSY = 72;
    static final int DATA = 73;

    private static final List<Call.Port> PORTS = List.of(Call.Port.MISSING, Call.Port.WORKING, Call.Port.BROKEN);
    private static final List<Errand.Kind> ERRANDS = List.of(Errand.Kind.values());
    private static final int FLAG_FREE = 1;
    private static final int FLAG_SPARE = 2;
    private static final int VETO = -2;
    private static final int FLAG_READER = 1 << 16;
    private static final int ABANDONED = -1;
    private static final int MAX_REGIONS = 200_000;
    private static final int NAME_MAX_LENGTH = 255;
    private static final int STREAM_NAME_MAX_LENGTH = 4096;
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
        if ((flags & ~(FLAG_FREE | FLAG_SPARE | FLAG_READER)) != 0) {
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
        Ticket shown = ticket.length == 0
                ? null
                : Ticket.readFrom(body(ticket.length).put(ticket).flip(), messaged);
        boolean spare = (flags & FLAG_SPARE) != 0 || launcher.isSpare();
        if (spare) {
            rank = shown == null ? 0 : shown.rank();
            ranks = shown == null ? 1 : shown.ranks();
        }
        return new Hello(
                launcher.job(job),
                launcher.claim(rank, ranks, (flags & FLAG_FREE) != 0, spare, pid, token),
                shown,
                (flags & FLAG_READER) != 0);
    }

    static Call call(int type, ByteBuffer in) {
        return switch (type) {
            case REGIONS -> regions(in);
            case RESTORE -> new Call.Restore();
            case SAFEPOINT -> new Call.Safepoint(within(in.getLong(), 0, Long.MAX_VALUE - 1), in.getInt() != 0);
            case CHECKPOINT ->
                new Call.Checkpoint(
                        within(in.getLong(), 0, Long.MAX_VALUE - 1), within(in.getLong(), 0, 1L << 56), in.getInt());
            case STREAMED -> streamed(in);
            case LIST -> new Call.Listing(within(in.getLong(), 0, Long.MAX_VALUE), in.getInt());
            case READ ->
                new Call.Read(
                        within(in.getLong(), 1, Long.MAX_VALUE),
                        (int) within(in.getInt(), 0, Integer.MAX_VALUE),
                        in.getLong(),
                        within(in.getLong(), 0, Long.MAX_VALUE),
                        within(in.getLong(), 0, Long.MAX_VALUE));
            case WAIT ->
                new Call.Wait(
                        within(in.getInt(), 1, 2) == 1 ? EpochState.COMMITTED : EpochState.DURABLE, in.getInt() != 0);
            case DISCARD -> new Call.Discard();
            case ERRAND ->
                new Call.Ask(new Errand(
                        ThreadLocalRandom.current().nextLong(),
                        ERRANDS.get((int) within(in.getInt(), 0, ERRANDS.size() - 1)),
                        in.getLong(),
                        sentence(in),
                        sentence(in)));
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

    static ByteBuffer history(List<Errand.Saved> history) {
        ByteBuffer out = body(20 * history.size());
        history.forEach(
                saved -> out.putLong(saved.epoch()).putLong(saved.step()).putInt(saved.ranks()));
        return out;
    }

    static ByteBuffer listing(ViewPlan.Open checkpoint, long tag, List<SavedObject> objects) {
        List<byte[]> names = objects.stream()
                .map(object -> object.name().getBytes(StandardCharsets.UTF_8))
                .toList();
        ByteBuffer out =
                body(28 + names.stream().mapToInt(name -> 25 + name.length).sum());
        out.putLong(checkpoint.epoch())
                .putLong(checkpoint.step())
                .putInt(checkpoint.ranks())
                .putLong(tag);
        for (int i = 0; i < objects.size(); i++) {
            SavedObject object = objects.get(i);
            out.putLong(object.size())
                    .putLong(object.modified())
                    .putInt(object.kind().code)
                    .putInt(object.mode());
            out.put(names.get(i)).put((byte) 0);
        }
        return out;
    }

    private static Call streamed(ByteBuffer in) {
        boolean more = in.getInt() != 0;
        List<Call.Note> notes = new ArrayList<>();
        while (in.hasRemaining()) {
            int kind = in.getInt();
            int stream = in.getInt();
            notes.add(
                    kind == 0
                            ? new Call.Chunk(stream, (int) within(in.getInt(), 1, ChunkRef.MAX_LENGTH))
                            : closed(in, kind, stream));
        }
        return new Call.Streamed(more, notes);
    }

    private static Call.Note closed(ByteBuffer in, int code, int stream) {
        int mode = in.getInt();
        long modified = in.getLong();
        SavedObject.Extent tail = new SavedObject.Extent(
                within(in.getLong(), 0, 2 * STATE_MAX_BYTES), within(in.getInt(), 0, ChunkRef.MAX_LENGTH));
        if (code == VETO) {
            return new Call.Fault(sentence(in));
        }
        String name;
        try {
            name = Fields.text(in);
        } catch (IllegalArgumentException e) {
            return new Call.Fault("the name of stream number " + stream + " is not UTF-8");
        }
        if (code == ABANDONED) {
            return new Call.Fault("it abandoned its stream '" + name + "'");
        }
        SavedObject.Kind kind = SavedObject.Kind.of(code);
        if (!kind.isStreamed() || !isName(name, STREAM_NAME_MAX_LENGTH)) {
            throw new IllegalArgumentException("a stream that libbelay would not have made");
        }
        return new Call.Closed(stream, new SavedObject(kind, name, mode, modified, List.of()), tail);
    }

    private static boolean isName(String name, int maxLength) {
        return !name.isEmpty() && name.length() <= maxLength && name.indexOf(0) < 0;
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
            if (!isName(name, NAME_MAX_LENGTH) || !names.add(name) || names.size() > MAX_REGIONS) {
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
