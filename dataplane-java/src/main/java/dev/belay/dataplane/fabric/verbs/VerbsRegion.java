package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.verbs.MemoryRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/** Memory that is registered once with each device that has a rail. */
final class VerbsRegion implements Region {
    private final MemorySegment memory;
    private final MemoryRegion[] byRail;
    private final Set<VerbsRegion> open;

    /** Registers the memory. It belongs to the set until it is closed. */
    VerbsRegion(MemorySegment memory, Rail[] rails, Set<VerbsRegion> open) throws IOException {
        this.memory = memory;
        this.open = open;
        byRail = new MemoryRegion[rails.length];
        try (var registered = new Resources()) {
            for (Rail rail : rails) {
                int first = 0;
                while (!rails[first].port.device.equals(rail.port.device)) {
                    first++;
                }
                byRail[rail.index] = first < rail.index
                        ? byRail[first]
                        : registered.add(
                                MemoryRegion.register(rail.port.device, memory, MemoryRegion.Access.REMOTE_READ));
            }
            registered.keep();
        }
        open.add(this);
    }

    @Override
    public MemorySegment memory() {
        return memory;
    }

    @Override
    public long address() {
        return memory.address();
    }

    @Override
    public int key(int rail) {
        return byRail[rail].remoteKey();
    }

    int localKey(int rail) {
        return byRail[rail].localKey();
    }

    @Override
    public void close() {
        for (MemoryRegion region : byRail) {
            Resources.closeOrLog(region);
        }
        open.remove(this);
    }
}
