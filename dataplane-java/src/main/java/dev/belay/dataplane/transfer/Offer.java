package dev.belay.dataplane.transfer;

import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.FrameWriter;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.Region;
import org.jspecify.annotations.Nullable;

/** Memory that a peer lets this agent read. As a frame's first fields: address, length, and a key for each rail. */
public final class Offer {
    private final long address;
    private final long length;
    private final int[] keys = new int[Fabric.MAX_RAILS];

    public Offer(Frame frame) {
        address = frame.field(0);
        length = frame.field(1);
        for (int rail = 0; rail < keys.length; rail++) {
            keys[rail] = (int) (frame.field(2 + rail / 2) >>> (rail % 2 * Integer.SIZE));
        }
    }

    /** Without a region it offers a length alone, which is all that a reader in the same agent needs. */
    public static void write(FrameWriter out, @Nullable Region region, long offset, long length, int rails) {
        out.field(region == null ? 0 : region.address() + offset).field(length);
        for (int rail = 0; rail < Fabric.MAX_RAILS; rail += 2) {
            long even = region != null && rail < rails ? Integer.toUnsignedLong(region.key(rail)) : 0;
            long odd = region != null && rail + 1 < rails ? region.key(rail + 1) : 0;
            out.field(odd << Integer.SIZE | even);
        }
    }

    public long length() {
        return length;
    }

    long address() {
        return address;
    }

    int key(int rail) {
        return keys[rail];
    }
}
