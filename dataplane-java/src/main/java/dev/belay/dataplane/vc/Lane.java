package dev.belay.dataplane.vc;

import dev.belay.dataplane.fabric.Region;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where one end of a VC keeps large messages. As much of it as has been needed is mapped and registered. */
final class Lane {
    private static final long STEP = 1 << 20;
    private static final long DOUBLES_UP_TO = 16 * STEP;

    private final Port port;
    private final long fileOffset;
    private @Nullable Arena arena;
    private volatile @Nullable Region region;

    Lane(Port port, long fileOffset) {
        this.port = port;
        this.fileOffset = fileOffset;
    }

    /** Whether a batch from this position could be this long. */
    static boolean fits(long position, long length) {
        return position >= 0 && length > 0 && length <= PortMemory.LANE_BYTES - offset(position);
    }

    static long offset(long position) {
        return position & PortMemory.LANE_OFFSET_MASK;
    }

    /** Provides a region over the lane's first bytes. It may replace the last one, so no read may be using that. */
    void cover(long bytes, Consumer<Region> onReady, Consumer<IOException> onFailure) {
        Region current = region;
        if (current != null && current.memory().byteSize() >= bytes) {
            onReady.accept(current);
        } else {
            port.block(() -> grow(bytes), onReady, onFailure);
        }
    }

    /** May block. */
    synchronized void close() {
        Region old = region;
        region = null;
        if (old != null) {
            old.close();
        }
        if (arena != null) {
            arena.close();
            arena = null;
        }
    }

    private synchronized Region grow(long bytes) throws IOException {
        close();
        long size = bytes > DOUBLES_UP_TO
                ? Math.ceilDiv(bytes, STEP) * STEP
                : Math.max(STEP, Long.highestOneBit(bytes - 1) * 2);
        arena = Arena.ofShared();
        Region made = port.router.fabric.register(port.memory.file.map(fileOffset, size, arena));
        region = made;
        return made;
    }
}
