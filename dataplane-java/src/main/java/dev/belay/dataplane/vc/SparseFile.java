package dev.belay.dataplane.vc;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;

/**
 * A memfd that is too large to map whole, so it is mapped a window at a time. It costs only the pages in use, and is
 * sealed at its size, so that a rank cannot truncate it under its agent.
 */
final class SparseFile {
    private static final int MFD_CLOEXEC_ALLOW_SEALING = 3;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_SEAL_SEAL_SHRINK_GROW = 7;

    private static final MethodHandle MEMFD_CREATE =
            libc("memfd_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
    private static final MethodHandle CLOSE = libc("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    private static final MethodHandle FCNTL = libc(
            "fcntl", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT), Linker.Option.firstVariadicArg(2));

    private final int descriptor;
    private final String path;
    private boolean closed;

    SparseFile(String name, long bytes) throws IOException {
        try (Arena scratch = Arena.ofConfined()) {
            descriptor = call(MEMFD_CREATE, scratch.allocateFrom(name), MFD_CLOEXEC_ALLOW_SEALING);
        }
        if (descriptor < 0) {
            throw new IOException("memfd_create " + name + " failed: check the limit on open files");
        }
        path = "/proc/self/fd/" + descriptor;
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            file.setLength(bytes);
            if (call(FCNTL, descriptor, F_ADD_SEALS, F_SEAL_SEAL_SHRINK_GROW) < 0) {
                throw new IOException("The memory of " + name + " cannot be sealed");
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    int descriptor() {
        return descriptor;
    }

    /** The window lives as long as the arena, even after this file is closed. */
    synchronized MemorySegment map(long offset, long bytes, Arena arena) throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            return file.getChannel().map(FileChannel.MapMode.READ_WRITE, offset, bytes, arena);
        }
    }

    synchronized void close() {
        if (!closed) {
            closed = true;
            call(CLOSE, descriptor);
        }
    }

    private static MethodHandle libc(String name, FunctionDescriptor type, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
    }

    private static int call(MethodHandle function, Object... arguments) {
        try {
            return (int) function.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException("A call to libc does not match its declaration", e);
        }
    }
}
