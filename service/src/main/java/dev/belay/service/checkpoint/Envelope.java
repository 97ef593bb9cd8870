package dev.belay.service.checkpoint;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import tools.jackson.core.JacksonException;

/** The first line of everything that Belay stores but packs: {@code belay-KIND VERSION CRC32C}, then the body. */
public record Envelope(String kind, int version) {
    private static final Pattern HEADER = Pattern.compile("belay-([a-z]+) ([0-9]{1,9}) ([0-9a-f]{8})\n");
    private static final int HEADER_MAX_BYTES = 64;

    /** What was read was written by a later release. Unlike damage, it must not be passed over. */
    public static final class TooNewException extends IOException {
        TooNewException(String message) {
            super(message);
        }
    }

    /** What was read is not what was written. */
    public static final class DamagedException extends IOException {
        public DamagedException(String message) {
            super(message);
        }
    }

    public byte[] seal(byte[] body) {
        String first = prefix(version) + HexFormat.of().toHexDigits(checksum(version, ByteBuffer.wrap(body))) + "\n";
        byte[] header = first.getBytes(StandardCharsets.US_ASCII);
        return ByteBuffer.allocate(header.length + body.length)
                .put(header)
                .put(body)
                .array();
    }

    public <T> T open(byte[] sealed, Function<ByteBuffer, T> reader) throws IOException {
        Matcher header = HEADER.matcher(
                new String(sealed, 0, Math.min(sealed.length, HEADER_MAX_BYTES), StandardCharsets.ISO_8859_1));
        if (!header.lookingAt() || !header.group(1).equals(kind)) {
            throw damaged("its first line is wrong");
        }
        int found = Integer.parseInt(header.group(2));
        ByteBuffer body = ByteBuffer.wrap(sealed).slice(header.end(), sealed.length - header.end());
        if (checksum(found, body.duplicate()) != HexFormat.fromHexDigits(header.group(3))) {
            throw damaged("its checksum is wrong");
        } else if (found > version) {
            throw new TooNewException("the " + kind + " has format version " + found + ", and this Belay reads up to "
                    + version + ": upgrade Belay");
        }
        try {
            return reader.apply(body);
        } catch (IllegalArgumentException | IndexOutOfBoundsException | BufferUnderflowException | JacksonException e) {
            throw damaged(e.toString());
        }
    }

    public byte[] sealJson(Object value) {
        return seal(Json.MAPPER.writeValueAsBytes(value));
    }

    public <T> T openJson(byte[] sealed, Class<T> type) throws IOException {
        return open(
                sealed,
                body -> Optional.ofNullable(
                                Json.MAPPER.readValue(sealed, sealed.length - body.remaining(), body.remaining(), type))
                        .orElseThrow(() -> new IllegalArgumentException("it is null")));
    }

    private String prefix(int ofVersion) {
        return "belay-" + kind + " " + ofVersion + " ";
    }

    /** It covers the version too, so that a flipped bit cannot pass for a later format. */
    private int checksum(int ofVersion, ByteBuffer body) {
        CRC32C crc = new CRC32C();
        crc.update(prefix(ofVersion).getBytes(StandardCharsets.US_ASCII));
        crc.update(body);
        return (int) crc.getValue();
    }

    private DamagedException damaged(String how) {
        return new DamagedException("the " + kind + " is damaged: " + how);
    }
}
