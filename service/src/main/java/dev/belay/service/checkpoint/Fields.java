package dev.belay.service.checkpoint;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Writes and reads the big-endian fields of the binary formats. Lists and text begin with a 32-bit count. */
public final class Fields {
    private ByteBuffer buffer = ByteBuffer.allocate(256);

    /** The buffer to write to, with at least this much room. */
    public ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            buffer = ByteBuffer.allocate(2 * (buffer.position() + bytes)).put(buffer.flip());
        }
        return buffer;
    }

    public void text(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        room(4 + bytes.length).putInt(bytes.length).put(bytes);
    }

    public byte[] toArray() {
        return Arrays.copyOf(buffer.array(), buffer.position());
    }

    public static byte[] bytes(ByteBuffer in) {
        byte[] bytes = new byte[count(in)];
        in.get(bytes);
        return bytes;
    }

    /** Refuses what is not UTF-8: replacing the odd bytes could make two names one. */
    public static String text(ByteBuffer in) {
        try {
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes(in)))
                    .toString();
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException("a name is not valid UTF-8", e);
        }
    }

    public static <T> List<T> list(ByteBuffer in, Function<ByteBuffer, T> element) {
        List<T> list = new ArrayList<>();
        for (int left = count(in); left > 0; left--) {
            list.add(element.apply(in));
        }
        return list;
    }

    private static int count(ByteBuffer in) {
        int count = in.getInt();
        if (count < 0 || count > in.remaining()) {
            throw new IllegalArgumentException("a count of " + count + " exceeds the bytes that follow it");
        }
        return count;
    }
}
