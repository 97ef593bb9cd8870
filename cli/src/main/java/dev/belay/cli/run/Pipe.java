package dev.belay.cli.run;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.belay.cli.files.Libc;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/** A pipe whose writing end is for a child. */
record Pipe(InputStream in, int writer) {
    private static final int O_CLOEXEC = 0x80000;

    static Pipe open() throws IOException {
        try (var arena = Arena.ofConfined()) {
            MemorySegment ends = arena.allocate(JAVA_INT, 2);
            Libc.call("pipe2", ends, O_CLOEXEC);
            Pipe pipe = new Pipe(new FileInputStream("/proc/self/fd/" + ends.get(JAVA_INT, 0)), ends.get(JAVA_INT, 4));
            Libc.call("close", ends.get(JAVA_INT, 0));
            return pipe;
        }
    }

    /** As the kernel names it: {@code pipe:[INODE]}. */
    String name() throws IOException {
        return Files.readSymbolicLink(Path.of("/proc/self/fd/" + writer)).toString();
    }

    /** Gives up the writing end, and copies what comes until the child has given it up too. */
    CompletableFuture<Void> drainTo(OutputStream out) throws IOException {
        Libc.call("close", writer);
        return CompletableFuture.runAsync(
                () -> {
                    try (in) {
                        in.transferTo(out);
                    } catch (IOException _) {
                        // Nobody reads on, and the child learns that as it would have without this pipe.
                    }
                },
                task -> Thread.ofPlatform().daemon().start(task));
    }
}
