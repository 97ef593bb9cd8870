package dev.belay.dataplane;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.vc.RankPort;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;

/** A rank, driven through the real C code of its port. */
final class NativeRank implements AutoCloseable {
    static final int OK = 0;
    static final int INTERRUPTED = 1;
    static final int TIMEOUT = 2;
    static final int EINVAL = -22;
    static final int EMSGSIZE = -90;
    static final int ESHUTDOWN = -108;
    static final int EHOSTUNREACH = -113;
    static final int ANY = -1;

    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Message(int from, byte[] bytes) {}

    private static final SymbolLookup LIBRARY = SymbolLookup.libraryLookup(build(), Arena.global())
            .or(Linker.nativeLinker().defaultLookup());
    private static final MethodHandle DUP = function("dup", JAVA_INT, JAVA_INT);
    private static final MethodHandle OPEN = function("port_open", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, ADDRESS);
    private static final MethodHandle SEND = function("port_send", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, JAVA_LONG);
    private static final MethodHandle RECV =
            function("port_recv", JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT);
    private static final MethodHandle REASON = function("port_reason", ADDRESS, ADDRESS);
    private static final MethodHandle WAKE = function("port_wake", null, ADDRESS);
    private static final MethodHandle CLOSE = function("port_close", null, ADDRESS);

    final RankPort port;

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment interrupt = arena.allocate(JAVA_INT);
    private final MemorySegment from = arena.allocate(JAVA_INT);
    private final MemorySegment length = arena.allocate(JAVA_LONG);
    private final MemorySegment handle;
    private MemorySegment buffer = arena.allocate(64);
    private boolean dead;

    NativeRank(RankPort port) {
        this.port = port;
        int[] copies =
                Arrays.stream(port.descriptors()).map(fd -> (int) call(DUP, fd)).toArray();
        MemorySegment out = arena.allocate(ADDRESS);
        assertThat(call(OPEN, out, arena.allocateFrom(JAVA_INT, copies), copies.length, interrupt))
                .isEqualTo(OK);
        handle = out.get(ADDRESS, 0);
    }

    /** While set, calls return instead of waiting. */
    void interrupt(boolean set) {
        interrupt.set(JAVA_INT, 0, set ? 1 : 0);
        call(WAKE, handle);
    }

    int send(int to, byte[] bytes) {
        MemorySegment.copy(bytes, 0, buffer(bytes.length), JAVA_BYTE, 0, bytes.length);
        return send(to, buffer, bytes.length);
    }

    int send(int to, MemorySegment data, long bytes) {
        try {
            return (int) SEND.invokeExact(handle, to, data, bytes);
        } catch (Throwable e) {
            throw new LinkageError("port_send", e);
        }
    }

    int receive(int source, MemorySegment into, int timeoutMillis) {
        from.set(JAVA_INT, 0, source);
        try {
            return (int) RECV.invokeExact(handle, from, into, into.byteSize(), length, timeoutMillis);
        } catch (Throwable e) {
            throw new LinkageError("port_recv", e);
        }
    }

    /** Grows the buffer if it must. On {@link #OK}, {@link #last} has the message. */
    int receive(int source, int timeoutMillis) {
        int result = receive(source, buffer, timeoutMillis);
        return result == EMSGSIZE ? receive(lastSource(), buffer(lastLength()), 0) : result;
    }

    /** The next message from that rank must be this one. */
    void expect(int source, byte[] bytes) {
        assertThat(receive(source, 60_000)).as(this::reason).isEqualTo(OK);
        assertThat(Arrays.mismatch(last().bytes(), bytes)).isEqualTo(-1);
    }

    int lastSource() {
        return from.get(JAVA_INT, 0);
    }

    long lastLength() {
        return length.get(JAVA_LONG, 0);
    }

    Message last() {
        return new Message(lastSource(), buffer.asSlice(0, lastLength()).toArray(JAVA_BYTE));
    }

    String reason() {
        return ((MemorySegment) call(REASON, handle)).reinterpret(160).getString(0);
    }

    /** The process ends, and its agent has yet to close the port. */
    void kill() {
        if (!dead) {
            dead = true;
            call(CLOSE, handle);
        }
    }

    @Override
    public void close() {
        kill();
        port.close();
    }

    private MemorySegment buffer(long bytes) {
        if (buffer.byteSize() < bytes) {
            buffer = Arena.ofAuto().allocate(bytes);
        }
        return buffer;
    }

    private static Object call(MethodHandle function, Object... arguments) {
        try {
            return function.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new LinkageError("a call to the port", e);
        }
    }

    private static MethodHandle function(String name, ValueLayout result, ValueLayout... arguments) {
        return Linker.nativeLinker()
                .downcallHandle(
                        LIBRARY.findOrThrow(name),
                        result == null
                                ? FunctionDescriptor.ofVoid(arguments)
                                : FunctionDescriptor.of(result, arguments));
    }

    /**
     * libbelay hides these symbols, so the unit is built on its own, unless it is up to date. Undefined behaviour traps.
     * Call it before starting the guest, where compiling is slow.
     */
    static Path build() {
        File library = new File("target/libport.so");
        File[] sources = new File("../client/c/src").listFiles((_, name) -> name.startsWith("port"));
        if (Arrays.stream(sources).allMatch(source -> source.lastModified() < library.lastModified())) {
            return library.toPath();
        }
        try {
            Path fresh = Files.createTempFile(Path.of("target"), "libport", ".so");
            String flags = "-std=c11 -O2 -Wall -Wextra -Werror -fsanitize=undefined -fsanitize-undefined-trap-on-error";
            Process compiler = new ProcessBuilder(
                            ("cc " + flags + " -shared -fPIC ../client/c/src/port.c -o " + fresh).split(" "))
                    .redirectErrorStream(true)
                    .start();
            String output = compiler.inputReader().readAllAsString();
            assertThat(compiler.waitFor()).as(output).isZero();
            return Files.move(fresh, library.toPath(), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException("Cannot build port.c", e);
        }
    }
}
