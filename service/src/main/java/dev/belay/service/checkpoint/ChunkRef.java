package dev.belay.service.checkpoint;

import com.dynatrace.hash4j.hashing.ByteAccess;
import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.belay.dataplane.pool.ChunkPool;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.zip.CRC32C;

/**
 * Names a chunk by its content. The XXH3-128 hash says that two chunks are equal; the CRC32C, which is three times as
 * fast, is checked wherever a chunk lands or is read back. A chunk of zeros has only its length, and is in no tier.
 */
public record ChunkRef(long high, long low, int crc, int length) {
    public static final int MAX_LENGTH = ChunkPool.SLOT_BYTES;
    public static final int ENCODED_BYTES = 24;
    public static final MemorySegment ZEROS =
            Arena.global().allocate(MAX_LENGTH).asReadOnly();

    public ChunkRef {
        if (length <= 0 || length > MAX_LENGTH) {
            throw new IllegalArgumentException("a chunk cannot have " + length + " bytes");
        }
    }

    public static ChunkRef of(MemorySegment bytes) {
        if (bytes.mismatch(ZEROS.asSlice(0, bytes.byteSize())) < 0) {
            return new ChunkRef(0, 0, 0, (int) bytes.byteSize());
        }
        HashValue128 hash = Hashing.xxh3_128().hashBytesTo128Bits(bytes, 0, bytes.byteSize(), SegmentAccess.INSTANCE);
        return new ChunkRef(
                hash.getMostSignificantBits(), hash.getLeastSignificantBits(), crc(bytes), (int) bytes.byteSize());
    }

    public boolean isZeros() {
        return high == 0 && low == 0;
    }

    /** Whether the memory begins with this chunk. */
    public boolean matches(MemorySegment memory) {
        return crc(memory.asSlice(0, length)) == crc;
    }

    private static int crc(MemorySegment bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.asByteBuffer());
        return (int) crc.getValue();
    }

    public void writeTo(ByteBuffer out) {
        out.putLong(high).putLong(low).putInt(crc).putInt(length);
    }

    public static ChunkRef readFrom(ByteBuffer in) {
        return new ChunkRef(in.getLong(), in.getLong(), in.getInt(), in.getInt());
    }

    @JsonCreator
    static ChunkRef parse(String hex) {
        return readFrom(ByteBuffer.wrap(HexFormat.of().parseHex(hex)));
    }

    @JsonValue
    @Override
    public String toString() {
        ByteBuffer bytes = ByteBuffer.allocate(ENCODED_BYTES);
        writeTo(bytes);
        return HexFormat.of().formatHex(bytes.array());
    }

    private enum SegmentAccess implements ByteAccess<MemorySegment> {
        INSTANCE;

        private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
        private static final ValueLayout.OfLong LONG =
                ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

        @Override
        public byte getByte(MemorySegment data, long offset) {
            return data.get(ValueLayout.JAVA_BYTE, offset);
        }

        @Override
        public int getInt(MemorySegment data, long offset) {
            return data.get(INT, offset);
        }

        @Override
        public long getLong(MemorySegment data, long offset) {
            return data.get(LONG, offset);
        }
    }
}
