package dev.belay.client;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** libbelay, from this jar or from the file that {@code -Dbelay.library} names. See {@code belay.h}. */
final class Library {
    static final int FRESH = 1;
    static final int IS_DUE = 6;
    static final int TOO_SMALL = -8;

    private static final SymbolLookup SYMBOLS = load();

    static final MethodHandle ATTACH_WITH =
            function("belay_attach_with", ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS);
    static final MethodHandle RANK = function("belay_rank", ADDRESS);
    static final MethodHandle RANKS = function("belay_ranks", ADDRESS);
    static final MethodHandle PROTECT = function("belay_protect", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG);
    static final MethodHandle PROTECT_REF = function("belay_protect_ref", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final MethodHandle UNPROTECT = function("belay_unprotect", ADDRESS, ADDRESS);
    static final MethodHandle RESTORE = function("belay_restore", ADDRESS, ADDRESS);
    static final MethodHandle SAFEPOINT = function("belay_safepoint", ADDRESS, JAVA_LONG);
    static final MethodHandle CHECKPOINT = function("belay_checkpoint", ADDRESS, JAVA_LONG);
    static final MethodHandle DUE = function("belay_due", ADDRESS, JAVA_LONG);
    static final MethodHandle CREATE_WITH = function("belay_create_with", ADDRESS, ADDRESS, ADDRESS);
    static final MethodHandle WRITE = function("belay_write", ADDRESS, ADDRESS, JAVA_LONG);
    static final MethodHandle CLOSE = function("belay_close", ADDRESS);
    static final MethodHandle ABANDON = function("belay_abandon", ADDRESS);
    static final MethodHandle DISCARD = function("belay_discard", ADDRESS);
    static final MethodHandle VETO = function("belay_veto", ADDRESS, ADDRESS);
    static final MethodHandle EXPECT = function("belay_expect", ADDRESS, JAVA_LONG);
    static final MethodHandle OPEN = function("belay_open", ADDRESS, JAVA_LONG, ADDRESS);
    static final MethodHandle SAVED = function("belay_saved", ADDRESS, ADDRESS);
    static final MethodHandle LIST = function("belay_list", ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final MethodHandle SIZE = function("belay_size", ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final MethodHandle READ = function("belay_read", ADDRESS, JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final MethodHandle REQUEST = function("belay_request", ADDRESS, JAVA_INT);
    static final MethodHandle WAIT = function("belay_wait", ADDRESS, JAVA_INT);
    static final MethodHandle SEND = function("belay_send", ADDRESS, JAVA_INT, ADDRESS, JAVA_LONG);
    static final MethodHandle RECV = function("belay_recv", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT);
    static final MethodHandle DETACH = function("belay_detach", ADDRESS);

    private static final MethodHandle ERROR =
            Linker.nativeLinker().downcallHandle(SYMBOLS.findOrThrow("belay_error"), FunctionDescriptor.of(ADDRESS));

    static {
        // The error is kept per OS thread, and a virtual thread may move to another wherever it blocks. Linking a
        // call site can block, so this one is linked now, and not between a failed call and the reading of its error.
        try {
            var _ = error();
        } catch (Throwable e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    /** One or more calls of the functions above. */
    interface Call {
        int invoke() throws Throwable;
    }

    private Library() {}

    /** Returns the call's result, or throws its error. */
    static int check(Call call) {
        try {
            int result = call.invoke();
            if (result < 0) {
                String message = error();
                throw new BelayException(result, message);
            }
            return result;
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a C function throws no checked exception", e);
        }
    }

    /** A name as a C string. Encoding would silently change one with a NUL or with half a surrogate pair. */
    static MemorySegment text(Arena arena, String name) {
        for (int i = 0; i < name.length(); ) {
            int point = name.codePointAt(i);
            if (point == 0 || (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
                throw new IllegalArgumentException("A name cannot contain the NUL character, or a lone surrogate.");
            }
            i += Character.charCount(point);
        }
        return arena.allocateFrom(name);
    }

    static String text(MemorySegment pointer) {
        return pointer.reinterpret(Integer.MAX_VALUE).getString(0);
    }

    /** Native memory that the collector frees. */
    static MemorySegment buffer(long bytes) {
        return Arena.ofAuto().allocate(bytes, Long.BYTES);
    }

    static MemorySegment word() {
        return buffer(Long.BYTES);
    }

    private static String error() throws Throwable {
        return text((MemorySegment) ERROR.invokeExact());
    }

    private static MethodHandle function(String name, MemoryLayout... arguments) {
        return Linker.nativeLinker()
                .downcallHandle(SYMBOLS.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, arguments));
    }

    /** It is never unloaded: its exit handler runs after the last Java code. */
    private static SymbolLookup load() {
        String installed = System.getProperty("belay.library");
        return installed == null ? unpack() : SymbolLookup.libraryLookup(Path.of(installed), Arena.global());
    }

    private static SymbolLookup unpack() {
        String platform = System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + System.getProperty("os.arch");
        try (var library = Library.class.getResourceAsStream(platform + "/libbelay.so")) {
            if (library == null) {
                throw new UnsatisfiedLinkError("This jar has no libbelay for " + platform + ". Build Belay there.");
            }
            Path file = Files.createTempFile("libbelay", ".so");
            try {
                Files.write(file, library.readAllBytes());
                return SymbolLookup.libraryLookup(file, Arena.global());
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot unpack libbelay into java.io.tmpdir", e);
        }
    }
}
