package dev.belay.service.store.disk;

import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.spi.FileSystemProvider;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A file system in memory, for one thread, that knows what has been synced and so what a loss of power could leave. It
 * throws on any operation whose durability it does not model.
 */
public final class Disk extends FileSystemProvider {
    private static final Set<OpenOption> MODELLED =
            Set.of(StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.CREATE_NEW);

    private final FileSystem system = new DiskFileSystem(this);
    private final Inode root;
    private Consumer<String> observer = _ -> {};

    public Disk() {
        this(new Inode(true));
    }

    private Disk(Inode root) {
        this.root = root;
    }

    public Path path(String text) {
        return system.getPath(text);
    }

    /** The observer is told of each write, sync and change of a name, before the caller learns that it is done. */
    public void observe(Consumer<String> observer) {
        this.observer = observer;
    }

    /** Another disk, with what was synced here and those other changes for which it is told true. */
    public Disk afterPowerLoss(BooleanSupplier keeps) {
        return new Disk(root.survivor(keeps, new IdentityHashMap<>()));
    }

    void did(String operation, Path path) {
        observer.accept(operation + " " + path);
    }

    private Inode find(Path path) throws NoSuchFileException {
        Inode inode = root;
        for (Path name : path) {
            inode = inode.entries.get(name.toString());
            if (inode == null) {
                throw new NoSuchFileException(path.toString());
            }
        }
        return inode;
    }

    private void link(Path path, Inode inode) throws IOException {
        if (exists(path)) {
            throw new FileAlreadyExistsException(path.toString());
        }
        find(path.getParent()).set(path.getFileName().toString(), inode);
        did("link", path);
    }

    @Override
    public FileChannel newFileChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        if (!MODELLED.containsAll(options)) {
            throw new UnsupportedOperationException(options.toString());
        }
        if (options.contains(StandardOpenOption.CREATE_NEW)) {
            link(path, new Inode(false));
        }
        return new DiskChannel(this, path, find(path));
    }

    @Override
    public SeekableByteChannel newByteChannel(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return newFileChannel(path, options, attributes);
    }

    @Override
    public void createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
        link(path, new Inode(true));
    }

    @Override
    public void createLink(Path link, Path existing) throws IOException {
        link(link, find(existing));
    }

    @Override
    public void delete(Path path) throws IOException {
        if (!find(path).entries.isEmpty()) {
            throw new DirectoryNotEmptyException(path.toString());
        }
        find(path.getParent()).set(path.getFileName().toString(), null);
        did("unlink", path);
    }

    /** As two changes, of which either may be lost. */
    @Override
    public void move(Path from, Path to, CopyOption... options) throws IOException {
        createLink(to, from);
        delete(from);
    }

    @Override
    public DirectoryStream<Path> newDirectoryStream(Path directory, DirectoryStream.Filter<? super Path> filter)
            throws IOException {
        List<Path> entries = new ArrayList<>();
        for (String name : find(directory).entries.keySet()) {
            if (filter.accept(directory.resolve(name))) {
                entries.add(directory.resolve(name));
            }
        }
        return new DirectoryStream<>() {
            @Override
            public Iterator<Path> iterator() {
                return entries.iterator();
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void checkAccess(Path path, AccessMode... modes) throws IOException {
        find(path);
    }

    @Override
    public <A extends BasicFileAttributes> A readAttributes(Path path, Class<A> type, LinkOption... options)
            throws IOException {
        return type.cast(find(path));
    }

    @Override
    public String getScheme() {
        return "disk";
    }

    @Override
    public boolean isSameFile(Path one, Path other) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileSystem newFileSystem(URI uri, Map<String, ?> settings) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileSystem getFileSystem(URI uri) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Path getPath(URI uri) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void copy(Path from, Path to, CopyOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isHidden(Path path) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileStore getFileStore(Path path) {
        throw new UnsupportedOperationException();
    }

    @Override
    public <V extends FileAttributeView> V getFileAttributeView(Path path, Class<V> type, LinkOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Map<String, Object> readAttributes(Path path, String names, LinkOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void setAttribute(Path path, String name, Object value, LinkOption... options) {
        throw new UnsupportedOperationException();
    }
}
