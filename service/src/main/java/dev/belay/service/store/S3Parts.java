package dev.belay.service.store;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;

/**
 * Room for the parts of all of a store's uploads, each kept until the service has it.
 *
 * <p>S3 takes no part under 5 MiB, so every writer holds one that is half full, for as long as it likes. Were the others
 * to wait for its memory, ranks that also wait for each other would deadlock. So a writer that finds no memory fills
 * an unlinked file instead, and writers wait only for a turn to send, which comes in bounded time.
 */
final class S3Parts {
    static final int BYTES = 8 << 20;
    static final int IN_MEMORY = 24;
    private static final int IN_FLIGHT = 16;

    final Semaphore turns = new Semaphore(IN_FLIGHT, true);

    private final Path spool;
    private final Deque<ByteBuffer> free = new ArrayDeque<>();
    private int allocated;

    S3Parts(Path spool) {
        this.spool = spool;
    }

    /** Filled by one thread, then sent and closed by another. */
    abstract static class Part implements AutoCloseable {
        private int size;

        abstract void write(int at, ByteBuffer bytes) throws IOException;

        abstract void read(int at, ByteBuffer into) throws IOException;

        @Override
        public abstract void close() throws IOException;

        /** Takes what fits. */
        final void fill(ByteBuffer bytes) throws IOException {
            int count = Math.min(bytes.remaining(), BYTES - size);
            write(size, bytes.slice(bytes.position(), count));
            bytes.position(bytes.position() + count);
            size += count;
        }

        final boolean full() {
            return size == BYTES;
        }

        final RequestBody body() {
            return RequestBody.fromContentProvider(Content::new, size, "application/octet-stream");
        }

        private final class Content extends InputStream {
            private int at;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                if (at == size) {
                    return -1;
                }
                int count = Math.min(length, size - at);
                Part.this.read(at, ByteBuffer.wrap(into, offset, count).slice());
                at += count;
                return count;
            }
        }
    }

    private final class InMemory extends Part {
        private final ByteBuffer memory;
        private boolean closed;

        InMemory(ByteBuffer memory) {
            this.memory = memory;
        }

        @Override
        void write(int at, ByteBuffer bytes) {
            memory.put(at, bytes, 0, bytes.remaining());
        }

        /** A request that was given up may still read, and must not send the bytes of the memory's next owner. */
        @Override
        synchronized void read(int at, ByteBuffer into) throws IOException {
            if (closed) {
                throw new IOException("the upload was closed");
            }
            into.put(0, memory, at, into.remaining());
        }

        @Override
        public synchronized void close() {
            if (!closed) {
                closed = true;
                recycle(memory);
            }
        }
    }

    private static final class InFile extends Part {
        private final FileChannel file;

        InFile(Path directory) throws IOException {
            // On Unix, DELETE_ON_CLOSE unlinks the file as it is opened.
            file = FileChannel.open(
                    Files.createDirectories(directory).resolve("s3-part-" + UUID.randomUUID()),
                    StandardOpenOption.CREATE_NEW,
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        }

        @Override
        void write(int at, ByteBuffer bytes) throws IOException {
            while (bytes.hasRemaining()) {
                file.write(bytes, (long) at + bytes.position());
            }
        }

        @Override
        void read(int at, ByteBuffer into) throws IOException {
            while (into.hasRemaining()) {
                if (file.read(into, (long) at + into.position()) < 0) {
                    throw new IOException("a part's file was cut short");
                }
            }
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }

    Part take() throws IOException {
        ByteBuffer memory = takeMemory();
        return memory == null ? new InFile(spool) : new InMemory(memory);
    }

    private synchronized @Nullable ByteBuffer takeMemory() {
        if (free.isEmpty() && allocated < IN_MEMORY) {
            ByteBuffer memory = Arena.ofAuto().allocate(BYTES).asByteBuffer();
            allocated++;
            return memory;
        }
        return free.poll();
    }

    private synchronized void recycle(ByteBuffer memory) {
        free.push(memory);
    }
}
