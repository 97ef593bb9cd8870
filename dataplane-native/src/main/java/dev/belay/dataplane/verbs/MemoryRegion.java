package dev.belay.dataplane.verbs;

import dev.belay.dataplane.sys.ErrnoException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Memory that is pinned for one device, which may write it. No peer ever may. Close it before unmapping the memory. */
public final class MemoryRegion extends Resource {
    public enum Access {
        LOCAL,
        REMOTE_READ
    }

    private final int localKey;
    private final int remoteKey;

    private MemoryRegion(String call, long handleOrErrno) throws IOException {
        super(call, handleOrErrno);
        localKey = Shim.localKey(handle);
        remoteKey = Shim.remoteKey(handle);
    }

    public static MemoryRegion register(Device device, MemorySegment memory, Access access) throws IOException {
        try {
            return new MemoryRegion(
                    "ibv_reg_mr of " + memory.byteSize() + " bytes on " + device,
                    Shim.regMr(device.domain, memory.address(), memory.byteSize(), access == Access.REMOTE_READ));
        } catch (ErrnoException e) {
            throw switch (e.errno()) {
                case ErrnoException.ENOMEM, ErrnoException.EPERM ->
                    new IOException(
                            e.getMessage() + ". Pinned memory counts against the memlock limit, once for each device."
                                    + " Raise it (ulimit -l unlimited; LimitMEMLOCK=infinity under systemd; root with"
                                    + " CAP_IPC_LOCK in a container), or lower --memory",
                            e);
                case ErrnoException.EFAULT ->
                    new IOException(e.getMessage() + ". Only anonymous, memfd and tmpfs memory can be pinned", e);
                default -> e;
            };
        }
    }

    public int localKey() {
        return localKey;
    }

    public int remoteKey() {
        return remoteKey;
    }

    @Override
    void destroy() throws IOException {
        ErrnoException.check("ibv_dereg_mr", Shim.deregMr(handle));
    }
}
