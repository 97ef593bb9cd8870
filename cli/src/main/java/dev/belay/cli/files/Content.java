package dev.belay.cli.files;

import dev.belay.client.Checkpoint;
import dev.belay.client.Entry;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** The bytes of a saved object. They are asked for once, and in order. */
@FunctionalInterface
public interface Content {
    /** Fills the buffer from its position to its limit, and leaves both as they are. */
    void read(long offset, ByteBuffer into) throws IOException;

    default void copyTo(WritableByteChannel out, long bytes, ByteBuffer buffer) throws IOException {
        for (long offset = 0; offset < bytes; offset += buffer.limit()) {
            read(offset, buffer.clear().limit((int) Math.min(buffer.capacity(), bytes - offset)));
            while (buffer.hasRemaining()) {
                out.write(buffer);
            }
        }
    }

    static Content of(Checkpoint saved, int rank, Entry entry) {
        return (offset, into) -> saved.read(rank, entry.name(), offset, MemorySegment.ofBuffer(into));
    }

    /** A whole chunk, which libbelay moves without a copy of its own. */
    static ByteBuffer newBuffer() {
        return ByteBuffer.allocateDirect(1 << 20);
    }
}
