package dev.belay.cli.files;

import dev.belay.cli.api.Api;
import dev.belay.client.Entry;
import dev.belay.client.Kind;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * What {@code belay server --export} prints: a line of JSON for the checkpoint, then for each object a line and its
 * bytes. If it stops short, the methods throw {@link EOFException}.
 */
public final class ExportStream {
    /** Also the bound on a line, whose name has at most 4096 bytes, each of them six at worst in JSON. */
    private static final int BUFFER_BYTES = 64 << 10;

    public record Head(long epoch, long step, int ranks) {}

    private record Line(int rank, String name, int kind, long bytes, int mode, long modified) {}

    /** Carries the end of the input past the target, which would take it for trouble of its own. */
    private static final class Ended extends RuntimeException {}

    private final InputStream in;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private long unread;

    public ExportStream(InputStream in) {
        this.in = in;
    }

    public Head head() throws IOException {
        Head head = line(Head.class);
        if (head == null) {
            throw new EOFException();
        }
        return head;
    }

    public void copyTo(Target target) throws IOException {
        for (Line line = line(Line.class); line != null; line = line(Line.class)) {
            unread = line.bytes();
            Instant modified = Instant.EPOCH.plusNanos(line.modified());
            var entry = new Entry(line.name(), Kind.of(line.kind()), line.bytes(), line.mode(), modified);
            try {
                target.add(line.rank(), entry, (_, into) -> fill(into));
            } catch (Ended _) {
                throw new EOFException();
            }
            in.skipNBytes(unread);
        }
    }

    private void fill(ByteBuffer into) throws IOException {
        for (int at = into.position(); at < into.limit(); ) {
            int count = in.read(buffer, 0, Math.min(buffer.length, into.limit() - at));
            if (count < 0) {
                throw new Ended();
            }
            into.put(at, buffer, 0, count);
            at += count;
            unread -= count;
        }
    }

    /** Null if the input ends just here. */
    private <T> @Nullable T line(Class<T> type) throws IOException {
        int length = 0;
        for (int next = in.read(); next != '\n' && length < buffer.length; next = in.read()) {
            if (next < 0 && length == 0) {
                return null;
            } else if (next < 0) {
                throw new EOFException();
            }
            buffer[length++] = (byte) next;
        }
        try {
            return Api.JSON.readValue(buffer, 0, length, type);
        } catch (JacksonException e) {
            throw new IOException("The store's reader printed what is not part of a checkpoint.", e);
        }
    }
}
