package dev.belay.dataplane.vc;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.belay.dataplane.channel.LittleEndian;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One source's messages for one cut: from what the rank had consumed at its capture, up to that source's marker. They
 * are copied only when the rank has consumed them or a collect wants them, and their credit waits for the copy.
 */
final class Recording {
    final Cut cut;
    final InboundVc vc;

    /** The stream position, and the offset into the restored messages, that the rank had reached. */
    final long from;

    final long savedFrom;
    final List<MemorySegment> runs = new ArrayList<>(0);

    private InboundVc.@Nullable Marker marker;
    private long recorded;
    private boolean copying;
    /** What the coordinator says that the source had sent, while a collect waits for it. */
    private long awaited = -1;

    Recording(Cut cut, InboundVc vc, long savedFrom) {
        this.cut = cut;
        this.vc = vc;
        this.savedFrom = savedFrom;
        from = vc.consumed();
        recorded = from;
    }

    void mark(InboundVc.Marker found) {
        marker = found;
    }

    void expect(long sent) {
        awaited = sent;
        vc.drain();
        advance();
    }

    boolean isAwaited() {
        return awaited >= 0;
    }

    /** The stream position from which the ring must be kept. */
    long neededFrom() {
        return cut.isOver() || recorded >= end() ? Long.MAX_VALUE : recorded;
    }

    void advance() {
        if (copying || cut.isOver()) {
            return;
        }
        boolean whole = isAwaited() && marker != null && vc.hasArrived(marker);
        long target = whole ? end() : Math.min(vc.consumed(), end());
        if (isAwaited() && marker != null && (end() != awaited || recorded > awaited)) {
            cut.fail("rank %d reported %d bytes sent, but its marker is at %d".formatted(vc.peer, awaited, end()));
        } else if (recorded < target) {
            copyUpTo(target);
        } else if (whole) {
            awaited = -1;
            cut.onRecorded();
        } else if (isAwaited() && vc.isOver()) {
            cut.fail("the VC from rank %d ended (%s) before its messages arrived".formatted(vc.peer, vc.error));
        }
    }

    private long end() {
        return marker == null ? Long.MAX_VALUE : marker.position();
    }

    private void copyUpTo(long target) {
        copying = true;
        long start = recorded;
        vc.port.block(
                () -> transcribe(start, (int) (target - start)),
                run -> {
                    runs.add(run);
                    recorded = target;
                    copying = false;
                    vc.advance();
                },
                failure ->
                        cut.fail("messages from rank %d cannot be kept: %s".formatted(vc.peer, failure.getMessage())));
    }

    /** Off the duty cycle: turns records of the ring into those of {@link SavedMessages}. */
    private MemorySegment transcribe(long start, int bytes) throws IOException {
        // The rank can still write to the ring, so it is read once.
        MemorySegment records = MemorySegment.ofArray(new byte[bytes]);
        long first = Math.min(bytes, vc.ring.byteSize() - vc.ringOffset(start));
        MemorySegment.copy(vc.ring, vc.ringOffset(start), records, 0, first);
        MemorySegment.copy(vc.ring, 0, records, first, bytes - first);

        long size = 0;
        for (long at = 0; at < bytes; at = next(records, at)) {
            size += Integer.BYTES + (long) (records.get(JAVA_INT_UNALIGNED, at) & ~PortMemory.RECORD_LARGE);
        }
        cut.reserve(size);
        MemorySegment run = Arena.ofAuto().allocate(size);
        for (long at = 0, to = 0; at < bytes; at = next(records, at)) {
            int header = records.get(JAVA_INT_UNALIGNED, at);
            int length = header & ~PortMemory.RECORD_LARGE;
            run.set(LittleEndian.INT, to, length);
            to += Integer.BYTES;
            if (header == length) {
                MemorySegment.copy(records, at + PortMemory.RECORD_HEADER, run, to, length);
            } else {
                long position = records.get(JAVA_LONG_UNALIGNED, at + PortMemory.RECORD_HEADER);
                require(Lane.fits(position, length));
                vc.memory.file.read(vc.memory.laneAt(vc.peer, true) + Lane.offset(position), run.asSlice(to, length));
            }
            to += length;
        }
        return run;
    }

    private static long next(MemorySegment records, long at) throws IOException {
        int header = records.get(JAVA_INT_UNALIGNED, at);
        long next = at + PortMemory.RECORD_HEADER + (header < 0 ? Long.BYTES : (header + 3L) & ~3L);
        require(next == records.byteSize() || next + PortMemory.RECORD_HEADER <= records.byteSize());
        return next;
    }

    private static void require(boolean condition) throws IOException {
        if (!condition) {
            throw new IOException("the VC's memory was overwritten");
        }
    }
}
