package dev.belay.system.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.Server;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/** Flips bytes where they lie: in a file of the store, or in an agent's pool. */
public final class Damage {
    private static final int SLOT_BYTES = 1 << 20;
    private static final int SLOTS_SEARCHED = 64;

    private Damage() {}

    public static void flip(Path file, long offset) throws IOException {
        try (var open = new RandomAccessFile(file.toFile(), "rw")) {
            open.seek(offset);
            int old = open.read();
            open.seek(offset);
            open.write(old ^ 1);
        }
    }

    /** Flips a byte in the node's copy of the chunk that a pack begins with. */
    public static void flipInMemory(Server node, TestJob job, Path pack) throws IOException {
        byte[] start = read(pack, 0);
        int flipped = 0;
        try (Stream<Path> descriptors =
                Files.list(Path.of("/proc/" + node.process().handle().pid(), "fd"))) {
            for (Path arena :
                    descriptors.filter(descriptor -> isArenaOf(job, descriptor)).toList()) {
                for (long slot = 0; slot < SLOTS_SEARCHED; slot++) {
                    if (Arrays.equals(read(arena, slot * SLOT_BYTES), start)) {
                        flip(arena, slot * SLOT_BYTES + 1000);
                        flipped++;
                    }
                }
            }
        }
        assertThat(flipped).as("copies on node %s", node.name()).isPositive();
    }

    private static boolean isArenaOf(TestJob job, Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor)
                    .toString()
                    .matches("/memfd:belay-" + job.name() + "(-[0-9]+)? .*");
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }

    private static byte[] read(Path file, long offset) throws IOException {
        try (var open = new RandomAccessFile(file.toFile(), "r")) {
            byte[] bytes = new byte[32];
            open.seek(offset);
            open.readFully(bytes);
            return bytes;
        }
    }
}
