package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.Peer;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.verbs.AddressHandle;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A peer's addresses and cached address handles, by rail. */
final class VerbsPeer extends Peer {
    final List<RailAddress> addresses;

    /** The rail's count of sends after the last one to this peer. The keeper reads it only after the drop. */
    final long[] lastSend;

    /** Null while a rail has no route to the peer. */
    private final AtomicReferenceArray<@Nullable AddressHandle> handles;

    private boolean released;

    VerbsPeer(long id, long key, List<RailAddress> addresses, int datagramBytes) {
        super(id, key, addresses.size(), datagramBytes);
        this.addresses = addresses;
        lastSend = new long[addresses.size()];
        handles = new AtomicReferenceArray<>(addresses.size());
    }

    @Nullable
    AddressHandle handle(int rail) {
        return rail < rails() ? handles.get(rail) : null;
    }

    /** Makes a new handle, which the caller owns. It may block. */
    AddressHandle newHandle(Rail rail) throws IOException {
        return new AddressHandle(rail.port.device, rail.port.routeTo(addresses.get(rail.index)));
    }

    /** Makes the handle that datagrams use. It may block. */
    void resolve(Rail rail) throws IOException {
        AddressHandle handle = newHandle(rail);
        synchronized (this) {
            if (released || !handles.compareAndSet(rail.index, null, handle)) {
                handle.close();
            }
        }
    }

    /** Destroys a handle that no send is using. */
    void forget(int rail) {
        AddressHandle handle = handles.getAndSet(rail, null);
        if (handle != null) {
            Resources.closeOrLog(handle);
        }
    }

    synchronized void release() {
        released = true;
        for (int rail = 0; rail < rails(); rail++) {
            forget(rail);
        }
    }
}
