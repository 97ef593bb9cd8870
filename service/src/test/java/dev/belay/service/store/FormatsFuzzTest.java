package dev.belay.service.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import dev.belay.dataplane.testing.Fuzzer;
import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Envelope;
import dev.belay.service.checkpoint.ImageIndex;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.checkpoint.SavedObject;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Whatever a store holds under a good checksum is either read, or refused as damaged. */
public class FormatsFuzzTest {
    private static final byte[] CONTENT = "all work and no play ".repeat(200).getBytes(StandardCharsets.US_ASCII);
    private static final ChunkRef CHUNK = ChunkRef.of(MemorySegment.ofArray(CONTENT));
    private static final List<String> KINDS = List.of("manifest", "map", "index", "record", "pack");

    private static byte[] input(String kind, byte[] sealed) {
        int body = new String(sealed, StandardCharsets.ISO_8859_1).indexOf('\n');
        byte[] input = Arrays.copyOfRange(sealed, body, sealed.length);
        input[0] = (byte) KINDS.indexOf(kind);
        return input;
    }

    @Test
    void fuzz() throws Exception {
        var label = new Label(new CutId(1, 2), 2, 1, 1, 5, 1, Instant.EPOCH, List.of(1L));
        var checkpoint = new Checkpoint(label, List.of(new ImageRef(List.of(CHUNK), 9, 5)));
        var file = new SavedObject(SavedObject.Kind.FILE, "a/b", 0644, 7, List.of(new SavedObject.Extent(3, 9)));
        byte[] frame = Zstd.compress(CONTENT);
        Fuzzer.run(
                getClass(),
                30_000,
                input(
                        "manifest",
                        Manifest.FORMAT.sealJson(new Manifest(checkpoint, 1, List.of("map"), List.of("pack")))),
                input("map", new PackMap(Map.of(CHUNK, new Location(new Pack("pack", 99, "stamp"), 0, 9))).encode()),
                input("index", new ImageIndex(List.of(file), List.of(CHUNK)).encode()),
                input(
                        "record",
                        new Envelope("record", 1)
                                .sealJson(new JobRecord(Map.of("keep", "5"), Set.of(label.cut()), label.cut(), null))),
                ByteBuffer.allocate(1 + frame.length)
                        .put((byte) KINDS.indexOf("pack"))
                        .put(frame)
                        .array());
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length < 2) {
            return;
        }
        String kind = KINDS.get(Math.floorMod(input[0], KINDS.size()));
        byte[] body = Arrays.copyOfRange(input, 1, input.length);
        Envelope format = new Envelope(kind, 1);
        byte[] sealed = format.seal(body);
        try {
            switch (kind) {
                case "manifest" -> {
                    Manifest manifest = format.openJson(sealed, Manifest.class);
                    assertThat(manifest.checkpoint().label().cut()).isNotNull();
                    assertThat(manifest.checkpoint().images())
                            .allMatch(image -> image.index().stream().allMatch(Objects::nonNull));
                    assertThat(manifest.under("key").files().toList()).doesNotContainNull();
                }
                case "map" ->
                    PackMap.decode(sealed)
                            .locations()
                            .forEach((chunk, place) -> assertThat(place.bytes()).isBetween(1, chunk.length()));
                case "index" -> assertThat(ImageIndex.decode(sealed).bytes()).isNotNegative();
                case "record" ->
                    assertThat(format.openJson(sealed, JobRecord.class).settings())
                            .isNotNull();
                default -> unpack(body);
            }
        } catch (Envelope.DamagedException refused) {
            // Any other exception is a finding.
        }
    }

    private static void unpack(byte[] frame) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment content = arena.allocate(CONTENT.length);
            if (Compression.unpack(arena.allocateFrom(ValueLayout.JAVA_BYTE, frame), content)
                    && CHUNK.matches(content)) {
                assertThat(content.toArray(ValueLayout.JAVA_BYTE)).isEqualTo(CONTENT);
            }
        }
    }
}
