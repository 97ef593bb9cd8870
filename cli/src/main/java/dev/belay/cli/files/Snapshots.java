package dev.belay.cli.files;

import dev.belay.client.Kind;
import dev.belay.client.Output;
import dev.belay.client.Rank;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Saves files that a running program may be writing. */
public final class Snapshots {
    private static final int O_RDONLY_CLOEXEC = 0x80000;
    private static final int F_SETSIG = 10;
    private static final int F_SETLEASE = 1024;
    private static final int F_RDLCK = 0;
    private static final int SIGURG = 23;

    private final Rank rank;
    private final ByteBuffer buffer = Content.newBuffer();

    public Snapshots(Rank rank) {
        this.rank = rank;
    }

    /** Saves as much as the file has at the start. Returns whether it then was the same still. */
    public boolean write(String name, Path link) throws IOException {
        Path file = link.toRealPath();
        Stat before = Stat.of(file);
        if (before.kind() != Kind.FILE) {
            throw new IOException(Names.show(name) + " is not a plain file");
        }
        try (var in = FileChannel.open(file);
                Output out = rank.create(
                        name, Kind.FILE, before.mode(), before.modified().toInstant())) {
            long left = before.size();
            while (left > 0 && in.read(buffer.clear().limit((int) Math.min(left, buffer.capacity()))) >= 0) {
                left -= out.write(buffer.flip());
            }
            out.finish();
        }
        return Stat.of(file).unchangedSince(before);
    }

    /** The kernel gives no read lease on a file that is open for writing. Where it has no leases, this cannot tell. */
    public static boolean hasWriter(Path file) throws IOException {
        int descriptor = Libc.call("open", file, O_RDONLY_CLOEXEC);
        try {
            // A writer that comes in this instant breaks the lease with a signal, which must be a harmless one.
            Libc.call("fcntl", descriptor, F_SETSIG, SIGURG);
            Libc.call("fcntl", descriptor, F_SETLEASE, F_RDLCK);
            return false;
        } catch (Libc.Errno e) {
            return e.number == Libc.Errno.AGAIN;
        } finally {
            Libc.call("close", descriptor);
        }
    }
}
