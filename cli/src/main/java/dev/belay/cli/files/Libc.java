package dev.belay.cli.files;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;

/**
 * What {@link java.nio.file.Files} does not do exactly: it tidies a link's target such as {@code a//b/}, and turns
 * most times before 1970 into 1970.
 */
final class Libc {
    static final int MOST_TARGET_BYTES = 4095;

    private static final int AT_FDCWD = -100;
    private static final int AT_SYMLINK_NOFOLLOW = 0x100;
    private static final long UTIME_OMIT = (1L << 30) - 2;

    private static final Linker.Option ERRNO = Linker.Option.captureCallState("errno");
    private static final MethodHandle READLINK =
            function("readlink", FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, JAVA_LONG), ERRNO);
    private static final MethodHandle SYMLINK =
            function("symlink", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS), ERRNO);
    private static final MethodHandle UTIMENSAT =
            function("utimensat", FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS, JAVA_INT), ERRNO);

    private interface Call {
        long invoke(Arena arena, MemorySegment errno, MemorySegment path) throws Throwable;
    }

    private Libc() {}

    static byte[] readLink(Path link) throws IOException {
        try (var arena = Arena.ofConfined()) {
            MemorySegment target = arena.allocate(MOST_TARGET_BYTES);
            long length =
                    call(link, (_, errno, path) -> (long) READLINK.invokeExact(errno, path, target, target.byteSize()));
            return target.asSlice(0, length).toArray(JAVA_BYTE);
        }
    }

    static void createLink(Path link, byte[] target) throws IOException {
        for (byte b : target) {
            if (b == 0) {
                throw new IOException("The link's target holds a NUL");
            }
        }
        call(link, (arena, errno, path) -> (int) SYMLINK.invokeExact(errno, cString(arena, target), path));
    }

    /** For a link, it is the link's own time. */
    static void setModified(Path file, Instant time) throws IOException {
        call(file, (arena, errno, path) -> {
            MemorySegment times = arena.allocateFrom(JAVA_LONG, 0, UTIME_OMIT, time.getEpochSecond(), time.getNano());
            return (int) UTIMENSAT.invokeExact(errno, AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
        });
    }

    private static long call(Path path, Call call) throws IOException {
        String problem;
        try (var arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            long result = call.invoke(arena, errno, cString(arena, Names.bytes(Names.text(path))));
            if (result >= 0) {
                return result;
            }
            var text = (MemorySegment) function("strerror", FunctionDescriptor.of(ADDRESS, JAVA_INT))
                    .invokeExact(errno.get(JAVA_INT, 0));
            problem = text.reinterpret(Integer.MAX_VALUE).getString(0);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a C function throws no checked exception", e);
        }
        throw new IOException(problem);
    }

    private static MemorySegment cString(Arena arena, byte[] bytes) {
        return arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(bytes, bytes.length + 1));
    }

    private static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
    }
}
