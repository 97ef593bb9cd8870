package dev.belay.service.store.disk;

import java.nio.ByteBuffer;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/**
 * A file or a directory, as programs see it and as the disk has it. Only a sync of this very inode is sure to bring the
 * two together, which is all that POSIX promises: each block and each entry may otherwise be lost on its own.
 */
final class Inode implements BasicFileAttributes {
    private static final int BLOCK = 512;

    /** The inode is null for a name that was removed. */
    private record Change(String name, Inode inode) {
        void applyTo(Map<String, Inode> entries) {
            entries.compute(name, (_, _) -> inode);
        }
    }

    final Map<String, Inode> entries = new TreeMap<>();

    private final boolean directory;
    private final Map<String, Inode> syncedEntries = new TreeMap<>();
    private final List<Change> unsynced = new ArrayList<>();
    private byte[] bytes = new byte[0];
    private byte[] syncedBytes = bytes;

    Inode(boolean directory) {
        this.directory = directory;
    }

    void set(String name, Inode inode) {
        unsynced.add(new Change(name, inode));
        unsynced.getLast().applyTo(entries);
    }

    int read(ByteBuffer into, long at) {
        if (at >= bytes.length) {
            return -1;
        }
        int count = Math.min(into.remaining(), bytes.length - (int) at);
        into.put(bytes, (int) at, count);
        return count;
    }

    int write(ByteBuffer from, long at) {
        int count = from.remaining();
        bytes = Arrays.copyOf(bytes, Math.max(bytes.length, (int) at + count));
        from.get(bytes, (int) at, count);
        return count;
    }

    void sync() {
        syncedBytes = bytes;
        unsynced.forEach(change -> change.applyTo(syncedEntries));
        unsynced.clear();
    }

    /** What a loss of power leaves, if it keeps those unsynced changes for which it is told true. */
    Inode survivor(BooleanSupplier keeps, Map<Inode, Inode> survivors) {
        if (survivors.containsKey(this)) {
            return survivors.get(this);
        }
        Inode survivor = new Inode(directory);
        survivors.put(this, survivor);
        survivor.bytes = Arrays.copyOf(syncedBytes, keeps.getAsBoolean() ? bytes.length : syncedBytes.length);
        for (int at = 0; at < survivor.bytes.length; at += BLOCK) {
            if (keeps.getAsBoolean()) {
                System.arraycopy(bytes, at, survivor.bytes, at, Math.min(BLOCK, survivor.bytes.length - at));
            }
        }
        Map<String, Inode> left = new TreeMap<>(syncedEntries);
        unsynced.stream().filter(_ -> keeps.getAsBoolean()).forEach(change -> change.applyTo(left));
        left.forEach((name, inode) -> survivor.set(name, inode.survivor(keeps, survivors)));
        survivor.sync();
        return survivor;
    }

    @Override
    public boolean isDirectory() {
        return directory;
    }

    @Override
    public boolean isRegularFile() {
        return !directory;
    }

    @Override
    public boolean isSymbolicLink() {
        return false;
    }

    @Override
    public boolean isOther() {
        return false;
    }

    @Override
    public long size() {
        return bytes.length;
    }

    @Override
    public Object fileKey() {
        return this;
    }

    @Override
    public FileTime creationTime() {
        return FileTime.fromMillis(0);
    }

    @Override
    public FileTime lastModifiedTime() {
        return creationTime();
    }

    @Override
    public FileTime lastAccessTime() {
        return creationTime();
    }
}
