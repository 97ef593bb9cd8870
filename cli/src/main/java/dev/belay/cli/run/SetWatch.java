package dev.belay.cli.run;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.belay.cli.files.Libc;
import dev.belay.cli.files.Names;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Follows the rounds of restart sets by inotify, on a thread of its own so that the kernel's queue stays short. */
final class SetWatch {
    private static final int IN_MODIFY = 0x2;
    private static final int IN_CLOSE_WRITE = 0x8;
    private static final int IN_MOVED_FROM = 0x40;
    private static final int IN_MOVED_TO = 0x80;
    private static final int IN_CREATE = 0x100;
    private static final int IN_DELETE = 0x200;
    private static final int IN_Q_OVERFLOW = 0x4000;
    private static final int IN_IGNORED = 0x8000;
    private static final int IN_NONBLOCK_CLOEXEC = 0x80800;
    private static final int POLLIN = 1;
    private static final int EVENT_BYTES = 16;

    private final Path folder;
    private final int descriptor;
    private final Rounds rounds;
    private final MemorySegment buffer = Arena.global().allocate(64 << 10, Long.BYTES);

    /** By watch: the folders' names, each empty or with its slash. A link can make two of them one. */
    private final Map<Integer, Set<String>> prefixes = new HashMap<>();

    SetWatch(Path folder, List<List<String>> sets) throws IOException {
        this.folder = folder;
        this.rounds = new Rounds(sets);
        try {
            descriptor = Libc.call("inotify_init1", IN_NONBLOCK_CLOEXEC);
            for (List<String> set : sets) {
                for (String member : set) {
                    watch(member.substring(0, member.lastIndexOf('/') + 1));
                }
            }
        } catch (Libc.Errno e) {
            throw new IOException(
                    "Cannot watch the restart files: " + e.getMessage() + ". See the sysctls under fs.inotify.", e);
        }
        Thread.ofPlatform().daemon().start(this::follow);
    }

    /** Waits up to this long for a set that was completed after the serial. */
    synchronized Optional<Rounds.Complete> await(long after, Duration patience)
            throws IOException, InterruptedException {
        catchUp();
        long deadline = System.nanoTime() + patience.toNanos();
        for (long left; rounds.newest(after).isEmpty() && (left = deadline - System.nanoTime()) > 0; ) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return rounds.newest(after);
    }

    synchronized void forget() throws IOException {
        catchUp();
        rounds.reset(false);
    }

    /** As of now, and not of the last event that the thread has seen. */
    synchronized boolean isUntouched(Rounds.Complete set) throws IOException {
        catchUp();
        return rounds.isUntouched(set);
    }

    private void watch(String prefix) throws IOException {
        Path path = Files.createDirectories(Names.resolve(folder, prefix + "."));
        int watch = Libc.call(
                "inotify_add_watch",
                descriptor,
                path,
                IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_FROM | IN_MOVED_TO | IN_CREATE | IN_DELETE);
        prefixes.computeIfAbsent(watch, _ -> new HashSet<>()).add(prefix);
    }

    private void follow() {
        MemorySegment ready = Arena.global().allocateFrom(JAVA_INT, descriptor, POLLIN);
        try {
            while (Libc.call("poll", ready, 1, -1) > 0) {
                synchronized (this) {
                    catchUp();
                    notifyAll();
                }
                // Each write to any file in the folder is an event, and the kernel merges those that wait.
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
            }
        } catch (IOException e) {
            System.err.println("belay: cannot watch the restart files: " + e.getMessage());
        }
    }

    private void catchUp() throws IOException {
        for (int length; (length = read()) > 0; ) {
            for (int at = 0; at < length; at += EVENT_BYTES + buffer.get(JAVA_INT, at + 12)) {
                byte[] padded = buffer.asSlice(at + EVENT_BYTES, buffer.get(JAVA_INT, at + 12))
                        .toArray(JAVA_BYTE);
                on(
                        buffer.get(JAVA_INT, at),
                        buffer.get(JAVA_INT, at + 4),
                        Names.text(padded).replace("\0", ""));
            }
        }
    }

    private int read() throws IOException {
        try {
            return Libc.call("read", descriptor, buffer, buffer.byteSize());
        } catch (Libc.Errno e) {
            if (e.number == Libc.Errno.AGAIN) {
                return 0;
            }
            throw e;
        }
    }

    private void on(int watch, int mask, String name) throws IOException {
        if ((mask & (IN_Q_OVERFLOW | IN_IGNORED)) != 0) {
            rounds.reset(true);
            // Its folder has been removed.
            for (String prefix : Objects.requireNonNullElse(prefixes.remove(watch), Set.<String>of())) {
                watch(prefix);
            }
            return;
        }
        Rounds.Event event =
                (mask & (IN_CLOSE_WRITE | IN_MOVED_TO)) != 0 ? Rounds.Event.FINISHED : Rounds.Event.CHANGED;
        prefixes.getOrDefault(watch, Set.of()).forEach(prefix -> rounds.on(prefix + name, event));
    }
}
