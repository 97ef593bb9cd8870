package dev.belay.client;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.WritableByteChannel;
import java.util.Objects;

/**
 * An object that is being written for the rank's next {@link Rank#checkpoint}. It needs no buffer in front of it.
 *
 * <p>Only {@link #finish} says that it is whole. {@link #close} cannot, since {@code try} closes after an exception
 * too. A stream that was closed and never finished makes that checkpoint fail, so that half an object never replaces a
 * whole one. {@link Rank#write} finishes the stream for you.
 */
public final class Output extends OutputStream implements WritableByteChannel {
    /** The code that writes an object. It may close the stream. */
    @FunctionalInterface
    public interface Content {
        void writeTo(Output out) throws IOException;
    }

    /** Native data of this size or more is worth a call of its own. */
    private static final long DIRECT_BYTES = 256;

    private final Outputs owner;
    private final String name;
    private final MemorySegment stream;

    /** Gathers small writes, and holds heap data during a call that may block. It is borrowed at its first use. */
    private MemorySegment staging = MemorySegment.NULL;

    private long staged;
    private volatile boolean open = true;
    private boolean broken;
    private boolean freed;
    private boolean finished;

    Output(Outputs owner, String name, MemorySegment stream) {
        this.owner = owner;
        this.name = name;
        this.stream = stream;
    }

    @Override
    public synchronized void write(int b) throws IOException {
        checkOpen();
        makeRoom();
        staging.set(JAVA_BYTE, staged++, (byte) b);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        write(MemorySegment.ofArray(bytes).asSlice(offset, length));
    }

    @Override
    public int write(ByteBuffer buffer) throws IOException {
        int count = buffer.remaining();
        write(MemorySegment.ofBuffer(buffer));
        buffer.position(buffer.limit());
        return count;
    }

    /** Writes the whole segment, which may be on the heap. */
    public synchronized void write(MemorySegment data) throws IOException {
        checkOpen();
        long size = data.byteSize();
        if (data.isNative() && (staged == 0 || size >= DIRECT_BYTES)) {
            drain();
            send(data, size);
            return;
        }
        for (long done = 0; done < size; ) {
            long count = Math.min(makeRoom(), size - done);
            MemorySegment.copy(data, done, staging, staged, count);
            staged += count;
            done += count;
        }
    }

    /** Says that the object is whole, and closes the stream if it is still open. */
    public synchronized void finish() throws IOException {
        if (finished) {
            return;
        }
        if (freed || broken) {
            throw new IOException(
                    "Stream '" + name + "' cannot be finished: a write failed, or the rank has moved on.");
        }
        drain();
        try {
            free(() -> (int) Library.CLOSE.invokeExact(stream));
        } catch (BelayException e) {
            throw new IOException(e.getMessage(), e);
        }
        finished = true;
    }

    /** Refuses further writes. {@link #finish} may come before or after. */
    @Override
    public void close() {
        open = false;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    /** Unless it was finished, fails the checkpoint that it was meant for. */
    synchronized void abandon() {
        if (!freed) {
            free(() -> (int) Library.ABANDON.invokeExact(stream));
        }
    }

    private void free(Library.Call call) {
        open = false;
        freed = true;
        try {
            Library.check(call);
        } finally {
            owner.forget(this, staging);
            staging = MemorySegment.NULL;
        }
    }

    private void checkOpen() throws ClosedChannelException {
        if (!open) {
            throw new ClosedChannelException();
        }
    }

    private long makeRoom() throws IOException {
        if (staging.byteSize() == 0) {
            staging = owner.borrow();
        } else if (staged == staging.byteSize()) {
            drain();
        }
        return staging.byteSize() - staged;
    }

    private void drain() throws IOException {
        if (staged > 0) {
            send(staging, staged);
            staged = 0;
        }
    }

    private void send(MemorySegment data, long bytes) throws IOException {
        try {
            Library.check(() -> (int) Library.WRITE.invokeExact(stream, data, bytes));
        } catch (BelayException e) {
            open = false;
            broken = true;
            throw new IOException(e.getMessage(), e);
        }
    }
}
