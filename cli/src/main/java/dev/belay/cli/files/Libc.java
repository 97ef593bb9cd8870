package dev.belay.cli.files;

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
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What Java does not do, or not exactly: it tidies a link's target such as {@code a//b/}, and turns most times before 1970
 * into 1970.
 */
public final class Libc {
    static final int MOST_TARGET_BYTES = 4095;

    private static final int AT_FDCWD = -100;
    private static final int AT_SYMLINK_NOFOLLOW = 0x100;
    private static final long UTIME_OMIT = (1L << 30) - 2;
    private static final int EINTR = 4;
    private static final int MOST_ARGUMENTS = 6;

    /** On 64-bit Linux every integer and pointer goes in a register of its own, so one shape serves all functions. */
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    private static final Map<String, MemorySegment> FUNCTIONS = new ConcurrentHashMap<>();

    /** A call has failed. */
    public static final class Errno extends IOException {
        public static final int AGAIN = 11;

        public final int number;

        public Errno(int number) {
            super(MemorySegment.ofAddress(invoke("strerror", new int[1], number))
                    .reinterpret(Integer.MAX_VALUE)
                    .getString(0));
            this.number = number;
        }
    }

    private Libc() {}

    /** Calls a function that returns an int, and -1 with errno. It takes numbers, segments, paths, and text as names or bytes. */
    public static int call(String function, Object... arguments) throws Errno {
        int[] errno = new int[1];
        while (true) {
            int result = (int) invoke(function, errno, arguments);
            if (result != -1) {
                return result;
            } else if (errno[0] != EINTR) {
                throw new Errno(errno[0]);
            }
        }
    }

    public static MemorySegment cString(Arena arena, String text) {
        return cString(arena, Names.bytes(text));
    }

    static byte[] readLink(Path link) throws IOException {
        try (var arena = Arena.ofConfined()) {
            MemorySegment target = arena.allocate(MOST_TARGET_BYTES);
            return target.asSlice(0, call("readlink", link, target, target.byteSize()))
                    .toArray(JAVA_BYTE);
        }
    }

    static void createLink(Path link, byte[] target) throws IOException {
        for (byte b : target) {
            if (b == 0) {
                throw new IOException("The link's target holds a NUL");
            }
        }
        call("symlink", target, link);
    }

    /** For a link, it is the link's own time. */
    static void setModified(Path file, Instant time) throws IOException {
        try (var arena = Arena.ofConfined()) {
            call(
                    "utimensat",
                    AT_FDCWD,
                    file,
                    arena.allocateFrom(JAVA_LONG, 0, UTIME_OMIT, time.getEpochSecond(), time.getNano()),
                    AT_SYMLINK_NOFOLLOW);
        }
    }

    private static long invoke(String function, int[] errno, Object... arguments) {
        MemorySegment address =
                FUNCTIONS.computeIfAbsent(function, Linker.nativeLinker().defaultLookup()::findOrThrow);
        try (var arena = Arena.ofConfined()) {
            long[] words = new long[MOST_ARGUMENTS];
            for (int i = 0; i < arguments.length; i++) {
                words[i] = word(arena, arguments[i]);
            }
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            long result =
                    (long) CALL.invokeExact(address, state, words[0], words[1], words[2], words[3], words[4], words[5]);
            errno[0] = state.get(JAVA_INT, 0);
            return result;
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a C function throws no checked exception", e);
        }
    }

    private static long word(Arena arena, Object argument) {
        return switch (argument) {
            case Number number -> number.longValue();
            case MemorySegment segment -> segment.address();
            case Path path -> cString(arena, Names.text(path)).address();
            case String text -> cString(arena, text).address();
            default -> cString(arena, (byte[]) argument).address();
        };
    }

    private static MemorySegment cString(Arena arena, byte[] bytes) {
        return arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(bytes, bytes.length + 1));
    }
}
