package dev.belay.service.store.disk;

import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;

/** An open file or directory of a {@link Disk}. */
final class DiskChannel extends FileChannel {
    private final Disk disk;
    private final Path path;
    private final Inode inode;
    private long position;

    DiskChannel(Disk disk, Path path, Inode inode) {
        this.disk = disk;
        this.path = path;
        this.inode = inode;
    }

    @Override
    public int read(ByteBuffer into, long at) {
        return inode.read(into, at);
    }

    @Override
    public int read(ByteBuffer into) {
        int count = read(into, position);
        position += Math.max(count, 0);
        return count;
    }

    @Override
    public int write(ByteBuffer from, long at) {
        int count = inode.write(from, at);
        disk.did("write", path);
        return count;
    }

    @Override
    public int write(ByteBuffer from) {
        int count = write(from, position);
        position += count;
        return count;
    }

    @Override
    public void force(boolean metadata) {
        inode.sync();
        disk.did("fsync", path);
    }

    @Override
    public long size() {
        return inode.size();
    }

    @Override
    public long position() {
        return position;
    }

    @Override
    protected void implCloseChannel() {}

    @Override
    public FileChannel position(long at) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long read(ByteBuffer[] into, int offset, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long write(ByteBuffer[] from, int offset, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileChannel truncate(long size) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long transferTo(long at, long count, WritableByteChannel target) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long transferFrom(ReadableByteChannel source, long at, long count) {
        throw new UnsupportedOperationException();
    }

    @Override
    public MappedByteBuffer map(MapMode mode, long at, long size) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileLock lock(long at, long size, boolean shared) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileLock tryLock(long at, long size, boolean shared) {
        throw new UnsupportedOperationException();
    }
}
