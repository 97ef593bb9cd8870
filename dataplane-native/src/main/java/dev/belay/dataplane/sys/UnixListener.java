package dev.belay.dataplane.sys;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;

/** A listening Unix stream socket. Its file is the caller's to remove, before binding and after closing. */
public final class UnixListener implements AutoCloseable {
    private final Descriptor descriptor;

    private UnixListener(int fd) {
        descriptor = new Descriptor(fd);
    }

    /** Listens at a path, which may be longer than {@code sun_path}. If the file exists, the errno is EADDRINUSE. */
    public static UnixListener bind(Path path) throws IOException {
        return new UnixListener(UnixConnection.open(path, true));
    }

    /** Waits for a connection. {@link #close} from another thread ends the wait with {@link ClosedChannelException}. */
    public UnixConnection accept() throws IOException {
        int fd = descriptor.acquire();
        try {
            int accepted = Syscalls.accept(fd);
            if (accepted < 0 && descriptor.isClosed()) {
                throw new ClosedChannelException();
            }
            return UnixConnection.own(ErrnoException.check("accept", accepted));
        } finally {
            descriptor.release();
        }
    }

    @Override
    public void close() {
        descriptor.closeSocket();
    }
}
