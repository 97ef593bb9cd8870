package dev.belay.client;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadableByteChannel;
import java.util.Objects;

/**
 * One object of a {@link Checkpoint}, read in order. It ends only at the object's end: what cannot be read is an
 * {@link IOException}, caused by a {@link BelayException}. Skipping costs nothing.
 */
public final class Input extends InputStream implements ReadableByteChannel {
    private final Checkpoint checkpoint;
    private final int rank;
    private final String name;
    private final long size;
    private final byte[] one = new byte[1];
    private long position;
    private boolean open = true;

    Input(Checkpoint checkpoint, int rank, String name, long size) {
        this.checkpoint = checkpoint;
        this.rank = rank;
        this.name = name;
        this.size = size;
    }

    /** The size of the whole object. */
    public long size() {
        return size;
    }

    @Override
    public int read() throws IOException {
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        return (int) read(MemorySegment.ofArray(bytes).asSlice(offset, length));
    }

    @Override
    public int read(ByteBuffer buffer) throws IOException {
        int count = (int) read(MemorySegment.ofBuffer(buffer));
        buffer.position(buffer.position() + Math.max(count, 0));
        return count;
    }

    /** Fills the segment, or as much of it as the object has left. Returns how many bytes, or -1 at the end. */
    public long read(MemorySegment into) throws IOException {
        if (!open) {
            throw new ClosedChannelException();
        }
        long count = Math.min(into.byteSize(), size - position);
        if (count == 0) {
            return into.byteSize() == 0 ? 0 : -1;
        }
        try {
            checkpoint.read(rank, name, position, into.asSlice(0, count));
        } catch (BelayException e) {
            throw new IOException(e.getMessage(), e);
        }
        position += count;
        return count;
    }

    @Override
    public long skip(long bytes) {
        long count = Math.clamp(bytes, 0, size - position);
        position += count;
        return count;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void close() {
        open = false;
    }
}
