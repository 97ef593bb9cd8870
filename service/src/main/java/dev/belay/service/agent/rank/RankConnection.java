package dev.belay.service.agent.rank;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.dataplane.sys.UnixConnection;
import dev.belay.service.checkpoint.Fields;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.Errand;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.ViewPlan;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One rank's socket. One thread reads it; any may write. A stopped rank blocks its writers, so threads that serve
 * other ranks too use only the methods that say that they do not block.
 */
public final class RankConnection implements AutoCloseable {
    private static final int[] NO_DESCRIPTORS = {};
    private static final int BUFFER_BYTES = 32 << 10;
    private static final int DATA_FRAME_BYTES = 1 << 20;

    /** What the reading thread hears. */
    public interface Listener {
        void expect(long regionBytes, long streamBytes);

        /** The rank asks for a checkpoint of its job. */
        void request(boolean stop);

        void call(Call call) throws IOException;
    }

    public enum Farewell {
        DETACHED,
        WILL_RETURN,
        NONE
    }

    private record Frame(int type, ByteBuffer body) {}

    private final UnixConnection socket;
    private final Executor background;
    private final ByteBuffer incoming = ByteBuffer.allocateDirect(BUFFER_BYTES).order(ByteOrder.nativeOrder());
    private final Object writing = new Object();
    private final ByteBuffer outgoing = ByteBuffer.allocateDirect(BUFFER_BYTES).order(ByteOrder.nativeOrder());

    // Guarded by this.
    private final Queue<CompletableFuture<@Nullable Void>> copies = new ArrayDeque<>();
    private final Set<Long> slotsToMap = new LinkedHashSet<>();
    private final Set<Integer> signals = new HashSet<>();
    private boolean announcing;
    private boolean ended;

    RankConnection(UnixConnection socket, Executor background) {
        this.socket = socket;
        this.background = background;
    }

    /** Throws {@link IllegalArgumentException} with what to tell the rank. */
    Hello readHello() throws IOException {
        Frame frame = read(RankFrames.HELLO_MAX_BYTES);
        if (frame == null) {
            throw new EOFException("the rank left without a word");
        }
        if (frame.type != RankFrames.HELLO) {
            throw new IllegalArgumentException("the first frame must be HELLO");
        }
        return RankFrames.hello(frame.body, socket.peerPid());
    }

    /** Reads until the rank goes, and says how it went. */
    public Farewell listen(Listener listener) throws IOException {
        try {
            for (Frame frame; (frame = read(RankFrames.MAX_BYTES)) != null; ) {
                switch (frame.type) {
                    case RankFrames.DETACH -> {
                        return Farewell.DETACHED;
                    }
                    case RankFrames.REDIAL -> {
                        return Farewell.WILL_RETURN;
                    }
                    case RankFrames.EXPECT ->
                        listener.expect(RankFrames.expectedBytes(frame.body), RankFrames.expectedBytes(frame.body));
                    case RankFrames.REQUEST -> listener.request(frame.body.getInt() != 0);
                    case RankFrames.COPIED -> copied(RankFrames.sentence(frame.body));
                    default -> listener.call(RankFrames.call(frame.type, frame.body));
                }
            }
            return Farewell.NONE;
        } finally {
            failCopies();
        }
    }

    public void welcome(RankReport.Claim claim, ControlPage control, SlotArena arena) throws IOException {
        ByteBuffer body = RankFrames.body(8).putInt(claim.rank()).putInt(claim.ranks());
        write(RankFrames.WELCOME, body, control.descriptor(), arena.descriptor());
    }

    public void welcomeReader() throws IOException {
        write(RankFrames.WELCOME, RankFrames.body(0));
    }

    /** The slots are the rank's until it gives them back, or is gone. */
    public void lend(List<Slot> slots) throws IOException {
        ByteBuffer body = RankFrames.body(8 * slots.size());
        slots.forEach(slot -> body.putLong(slot.offset()));
        data(body);
    }

    public void listing(ViewPlan.Open checkpoint, long tag, List<SavedObject> objects) throws IOException {
        data(RankFrames.listing(checkpoint, tag, objects));
    }

    public void history(List<Errand.Saved> history) throws IOException {
        data(RankFrames.history(history));
    }

    public void ticket(Ticket ticket) throws IOException {
        ByteBuffer body = RankFrames.body(Ticket.BYTES);
        ticket.writeTo(body);
        write(RankFrames.TICKET, body);
    }

    public void port(int[] descriptors) throws IOException {
        write(RankFrames.PORT, RankFrames.body(0), descriptors);
    }

    public void result(Result result) throws IOException {
        write(RankFrames.RESULT, RankFrames.result(result));
    }

    /** Has the rank copy into its arena. The slots are the rank's until the result completes, either way. */
    public CompletableFuture<@Nullable Void> copyOut(List<Move> moves) {
        return copy(RankFrames.COPY_OUT, moves, NO_DESCRIPTORS);
    }

    /** Has the rank copy out of an arena. The slots are the rank's until the result completes, either way. */
    public CompletableFuture<@Nullable Void> copyIn(@Nullable SlotArena arena, List<Move> moves) {
        return copy(RankFrames.COPY_IN, moves, arena == null ? NO_DESCRIPTORS : new int[] {arena.descriptor()});
    }

    /** Has the rank map a slot of its arena. Does not block. */
    public synchronized void map(Slot slot) {
        slotsToMap.add(slot.offset());
        announceSoon();
    }

    /** Wakes a send or receive that waits. Does not block. */
    public void nudge() {
        signal(RankFrames.NUDGE);
    }

    /** Tells a rank that waits for a result that its agent is alive. Does not block. */
    public void busy() {
        signal(RankFrames.BUSY);
    }

    /** Ends reading and writing. Does not block. */
    public void shutdown() {
        socket.shutdown();
    }

    @Override
    public void close() {
        socket.shutdown();
        synchronized (writing) {
            socket.close();
        }
    }

    private CompletableFuture<@Nullable Void> copy(int type, List<Move> moves, int... descriptors) {
        CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
        synchronized (writing) {
            synchronized (this) {
                if (ended) {
                    return CompletableFuture.failedFuture(gone());
                }
                copies.add(done);
            }
            try {
                write(type, RankFrames.plan(moves), descriptors);
            } catch (IOException e) {
                // The reader fails the copy, after it has seen what the rank sent before it went.
                socket.shutdown();
            }
        }
        return done;
    }

    private void copied(String error) {
        CompletableFuture<@Nullable Void> done;
        synchronized (this) {
            done = copies.poll();
        }
        if (done == null) {
            throw new IllegalArgumentException("COPIED with no copy under way");
        } else if (error.isEmpty()) {
            done.complete(null);
        } else {
            done.completeExceptionally(new IOException("the rank could not copy its memory: " + error));
        }
    }

    private void failCopies() {
        synchronized (this) {
            ended = true;
        }
        copies.forEach(copy -> copy.completeExceptionally(gone()));
    }

    private static IOException gone() {
        return new EOFException("the rank went away in mid-copy");
    }

    private synchronized void signal(int type) {
        signals.add(type);
        announceSoon();
    }

    private void announceSoon() {
        if (!announcing && !ended) {
            announcing = true;
            background.execute(this::announce);
        }
    }

    private void announce() {
        try {
            for (Frame frame; (frame = nextAnnouncement()) != null; ) {
                write(frame.type, frame.body);
            }
        } catch (IOException e) {
            // The reader will find the rank gone, once it has read what the rank sent before.
        }
    }

    private synchronized @Nullable Frame nextAnnouncement() {
        if (!signals.isEmpty()) {
            Integer type = signals.iterator().next();
            signals.remove(type);
            return new Frame(type, RankFrames.body(0));
        }
        if (!slotsToMap.isEmpty()) {
            ByteBuffer body = RankFrames.body(16 * slotsToMap.size());
            slotsToMap.forEach(offset -> body.putLong(offset).putLong(ChunkPool.SLOT_BYTES));
            slotsToMap.clear();
            return new Frame(RankFrames.MAP, body);
        }
        announcing = false;
        return null;
    }

    private void data(ByteBuffer body) throws IOException {
        for (int at = 0; at < body.position(); at += DATA_FRAME_BYTES) {
            int bytes = Math.min(DATA_FRAME_BYTES, body.position() - at);
            write(RankFrames.DATA, body.slice(at, bytes).position(bytes));
        }
    }

    /** Sends the body up to its position. */
    private void write(int type, ByteBuffer body, int... descriptors) throws IOException {
        body.flip();
        synchronized (writing) {
            outgoing.clear().putInt(body.remaining()).putInt(type);
            for (int[] passed = descriptors; outgoing.position() > 0 || body.hasRemaining(); passed = NO_DESCRIPTORS) {
                int bytes = Math.min(body.remaining(), outgoing.remaining());
                outgoing.put(body.slice(body.position(), bytes));
                body.position(body.position() + bytes);
                socket.write(outgoing.flip(), passed);
                outgoing.clear();
            }
        }
    }

    /** The body grows as it arrives, so that a length alone costs no memory. */
    private @Nullable Frame read(int maxBytes) throws IOException {
        if (!socket.readFully(incoming.clear().limit(RankFrames.HEADER_BYTES))) {
            return null;
        }
        int length = incoming.getInt(0);
        int type = incoming.getInt(4);
        if (length < 0 || length > maxBytes) {
            throw new IllegalArgumentException("a frame of " + length + " bytes; the limit is " + maxBytes);
        }
        Fields body = new Fields();
        for (int left = length; left > 0; left -= incoming.limit()) {
            if (!socket.readFully(incoming.clear().limit(Math.min(left, incoming.capacity())))) {
                return null;
            }
            body.room(incoming.limit()).put(incoming.flip());
        }
        return new Frame(type, ByteBuffer.wrap(body.toArray()).order(ByteOrder.nativeOrder()));
    }
}
