package dev.belay.client;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A rank's protected memory. Its methods run inside {@link Handle#call}. */
final class Regions {
    private final MemorySegment handle;

    /** libbelay holds bare addresses, so this keeps the collector from freeing what is behind them. */
    private final Map<String, MemorySegment> fixed = new HashMap<>();

    private final Map<String, Reference> references = new HashMap<>();

    Regions(MemorySegment handle) {
        this.handle = handle;
    }

    int protect(String name, MemorySegment region) throws Throwable {
        try (var arena = Arena.ofConfined()) {
            int result = (int) Library.PROTECT.invokeExact(
                    handle, Library.text(arena, name), usable(name, region), region.byteSize());
            if (result >= 0) {
                references.remove(name);
                fixed.put(name, region);
            }
            return result;
        }
    }

    int protect(String name, Supplier<MemorySegment> supplier) throws Throwable {
        var reference = new Reference(supplier);
        reference.follow(name);
        try (var arena = Arena.ofConfined()) {
            int result = (int) Library.PROTECT_REF.invokeExact(
                    handle, Library.text(arena, name), reference.address, reference.bytes);
            if (result >= 0) {
                fixed.remove(name);
                references.put(name, reference);
            }
            return result;
        }
    }

    int unprotect(String name) throws Throwable {
        try (var arena = Arena.ofConfined()) {
            int result = (int) Library.UNPROTECT.invokeExact(handle, Library.text(arena, name));
            if (result >= 0) {
                fixed.remove(name);
                references.remove(name);
            }
            return result;
        }
    }

    boolean hasReferences() {
        return !references.isEmpty();
    }

    void checkAlive() {
        fixed.forEach(Regions::checkAlive);
    }

    /** Makes every address that libbelay holds good for a capture or a restore. */
    void prepare() {
        checkAlive();
        references.forEach((name, reference) -> reference.follow(name));
    }

    void clear() {
        fixed.clear();
        references.clear();
    }

    private static MemorySegment usable(String name, @Nullable MemorySegment region) {
        if (region == null || !region.isNative() || region.isReadOnly()) {
            throw new IllegalArgumentException(
                    "Region '" + name + "' must be writable native memory, as an Arena gives.");
        }
        checkAlive(name, region);
        return region;
    }

    private static void checkAlive(String name, MemorySegment region) {
        if (!region.scope().isAlive()) {
            throw new IllegalStateException("Region '" + name + "' is protected, but its arena was closed.");
        }
    }

    /** The two words that {@code belay_protect_ref} reads. */
    private static final class Reference {
        final MemorySegment address = Library.word();
        final MemorySegment bytes = Library.word();
        private final Supplier<MemorySegment> supplier;

        /** Held so that the collector does not free it during a capture. */
        private MemorySegment current = MemorySegment.NULL;

        Reference(Supplier<MemorySegment> supplier) {
            this.supplier = supplier;
        }

        void follow(String name) {
            current = usable(name, supplier.get());
            address.set(ADDRESS, 0, current);
            bytes.set(JAVA_LONG, 0, current.byteSize());
        }
    }
}
