package dev.belay.dataplane.fabric.core;

import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Things that are closed in the reverse of the order in which they were opened, also when opening fails half-way. */
public final class Resources implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Resources.class);

    private Deque<AutoCloseable> open = new ArrayDeque<>();

    public <T extends AutoCloseable> T add(T resource) {
        open.push(resource);
        return resource;
    }

    /** Moves everything to a new owner, so that closing this one does nothing. */
    public Resources keep() {
        var owner = new Resources();
        owner.open = open;
        open = new ArrayDeque<>();
        return owner;
    }

    @Override
    public void close() {
        while (!open.isEmpty()) {
            closeOrLog(open.pop());
        }
    }

    public static void closeOrLog(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception e) {
            log.warn("Could not close {}", resource, e);
        }
    }
}
