package dev.belay.dataplane.fabric.core;

import dev.belay.dataplane.fabric.Fabric;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * A fabric's printable address: {@code kind/id/datagram bytes/rail,rail}, where a rail is fields joined by {@code +}.
 *
 * @param id tells this opening of the fabric from any other at the same place
 */
public record FabricAddress(String kind, long id, int datagramBytes, List<String> rails) {

    static FabricAddress parse(String text, String expectedKind) throws IOException {
        String[] parts = text.split("/", -1);
        if (parts.length != 4) {
            throw malformed(text, "it does not have four parts");
        }
        if (!parts[0].equals(expectedKind)) {
            throw new IOException(
                    "The peer at %s uses the %s fabric and this agent uses %s; give both the same --fabric"
                            .formatted(text, parts[0], expectedKind));
        }
        try {
            int datagramBytes = field(parts[2], Fabric.MIN_DATAGRAM_BYTES, Fabric.MAX_DATAGRAM_BYTES);
            List<String> rails = Arrays.asList(parts[3].split(",", -1));
            return new FabricAddress(parts[0], Long.parseUnsignedLong(parts[1], 16), datagramBytes, rails);
        } catch (IllegalArgumentException e) {
            throw malformed(text, e.toString());
        }
    }

    /** Parses the rails that a fabric with this many has in common with the address. */
    public <T> List<T> commonRails(int localRails, int fields, Function<String[], T> parser) throws IOException {
        List<String[]> split = rails.stream()
                .limit(localRails)
                .map(rail -> rail.split("\\+", -1))
                .toList();
        if (split.stream().anyMatch(rail -> rail.length != fields)) {
            throw malformed(toString(), "a rail does not have " + fields + " fields");
        }
        try {
            return split.stream().map(parser).toList();
        } catch (IllegalArgumentException e) {
            throw malformed(toString(), e.toString());
        }
    }

    /** Parses a number, or throws {@link IllegalArgumentException}. */
    public static int field(String text, int least, int most) {
        int value = Integer.parseInt(text);
        if (value < least || value > most) {
            throw new IllegalArgumentException(value + " is not from " + least + " to " + most);
        }
        return value;
    }

    private static IOException malformed(String text, String reason) {
        return new IOException("Malformed fabric address '" + text + "': " + reason);
    }

    @Override
    public String toString() {
        return kind + "/" + Long.toHexString(id) + "/" + datagramBytes + "/" + String.join(",", rails);
    }
}
