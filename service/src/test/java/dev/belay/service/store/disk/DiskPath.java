package dev.belay.service.store.disk;

import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;

/** A path on a {@link Disk}. An ordinary path holds its text, and is never opened. */
record DiskPath(FileSystem system, Path text) implements Path {
    static Path textOf(Path path) {
        return ((DiskPath) path).text;
    }

    private Path with(Path other) {
        return other == null ? null : new DiskPath(system, other);
    }

    @Override
    public FileSystem getFileSystem() {
        return system;
    }

    @Override
    public boolean isAbsolute() {
        return text.isAbsolute();
    }

    @Override
    public Path getRoot() {
        return with(text.getRoot());
    }

    @Override
    public Path getFileName() {
        return with(text.getFileName());
    }

    @Override
    public Path getParent() {
        return with(text.getParent());
    }

    @Override
    public Path normalize() {
        return with(text.normalize());
    }

    @Override
    public int getNameCount() {
        return text.getNameCount();
    }

    @Override
    public Path getName(int index) {
        return with(text.getName(index));
    }

    @Override
    public Path subpath(int from, int to) {
        return with(text.subpath(from, to));
    }

    @Override
    public boolean startsWith(Path other) {
        return text.startsWith(textOf(other));
    }

    @Override
    public boolean endsWith(Path other) {
        return text.endsWith(textOf(other));
    }

    @Override
    public Path resolve(Path other) {
        return with(text.resolve(textOf(other)));
    }

    @Override
    public Path relativize(Path other) {
        return with(text.relativize(textOf(other)));
    }

    @Override
    public Path toAbsolutePath() {
        return with(Path.of("/").resolve(text));
    }

    @Override
    public int compareTo(Path other) {
        return text.compareTo(textOf(other));
    }

    @Override
    public String toString() {
        return text.toString();
    }

    @Override
    public URI toUri() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Path toRealPath(LinkOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public WatchKey register(WatchService watcher, WatchEvent.Kind<?>[] events, WatchEvent.Modifier... modifiers) {
        throw new UnsupportedOperationException();
    }
}
