package dev.belay.dataplane.verbs;

import dev.belay.dataplane.sys.ErrnoException;
import java.io.IOException;

/** A verbs object, which is destroyed at most once. */
public abstract class Resource implements AutoCloseable {
    final long handle;
    private boolean destroyed;

    Resource(String call, long handleOrErrno) throws IOException {
        handle = ErrnoException.check(call, handleOrErrno);
    }

    abstract void destroy() throws IOException;

    @Override
    public final synchronized void close() throws IOException {
        if (!destroyed) {
            destroyed = true;
            destroy();
        }
    }
}
