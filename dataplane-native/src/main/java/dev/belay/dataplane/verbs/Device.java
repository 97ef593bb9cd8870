package dev.belay.dataplane.verbs;

import static dev.belay.dataplane.sys.ErrnoException.check;

import dev.belay.dataplane.sys.ErrnoException;
import dev.belay.dataplane.sys.NativeLibrary;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An open RDMA device, with one protection domain. Safe from any thread. */
public final class Device extends Resource {
    /**
     * What a device can do.
     *
     * @param infinibandTransport true of InfiniBand and RoCE; false of iWARP and EFA
     * @param readsAsPuller the most reads in flight on a queue pair that starts them
     * @param readsAsHolder the same for one that serves them
     */
    public record Limits(
            boolean infinibandTransport, int ports, int workRequests, int readsAsPuller, int readsAsHolder) {}

    /** An asynchronous event, already acknowledged. One that is none of these is a reason to query the ports again. */
    public record Event(int type, long subject) {
        public boolean isFatalToDevice() {
            return type == Shim.DEVICE_FATAL;
        }

        public boolean isFatalTo(CompletionQueue queue) {
            return type == Shim.QUEUE_OVERRUN && subject == queue.handle;
        }

        public boolean isFatalTo(QueuePair queuePair) {
            return type == Shim.QUEUE_PAIR_FATAL && subject == queuePair.handle;
        }
    }

    private static boolean loaded;

    final long domain;
    private final String name;
    private final Limits limits;

    private Device(String name, long context) throws IOException {
        super("ibv_open_device " + name, context);
        this.name = name;
        try {
            long[] f = new long[5];
            check("ibv_query_device " + name, Shim.queryDevice(handle, f));
            limits = new Limits(f[0] != 0, (int) f[1], (int) f[2], (int) f[3], (int) f[4]);
            domain = check("ibv_alloc_pd " + name, Shim.allocPd(handle));
        } catch (IOException e) {
            Shim.closeDevice(handle);
            throw e;
        }
    }

    /** The devices that libibverbs can use. Throws if it cannot be loaded, or the kernel has no RDMA support. */
    public static List<String> names() throws IOException {
        long list = deviceList();
        try {
            return namesIn(list);
        } finally {
            Shim.freeDeviceList(list);
        }
    }

    public static Device open(String name) throws IOException {
        long list = deviceList();
        try {
            int index = namesIn(list).indexOf(name);
            if (index < 0) {
                throw new IOException("libibverbs lists no device " + name);
            }
            return new Device(name, Shim.openDevice(list, index));
        } finally {
            Shim.freeDeviceList(list);
        }
    }

    private static synchronized long deviceList() throws IOException {
        if (!loaded) {
            try {
                NativeLibrary.load("belay-verbs");
            } catch (UnsatisfiedLinkError e) {
                throw new IOException("libibverbs (rdma-core 32 or later) did not load. " + e.getMessage(), e);
            }
            loaded = true;
        }
        return check("ibv_get_device_list", Shim.getDeviceList());
    }

    private static List<String> namesIn(long list) {
        List<String> names = new ArrayList<>();
        for (String name = Shim.deviceName(list, 0); name != null; name = Shim.deviceName(list, names.size())) {
            names.add(name);
        }
        return names;
    }

    public String name() {
        return name;
    }

    public Limits limits() {
        return limits;
    }

    /** Queries a port, counted from 1. */
    public Port port(int number) throws IOException {
        long[] f = new long[7];
        check("ibv_query_port " + name + ":" + number, Shim.queryPort(handle, number, f));
        return new Port(number, f[0] != 0, f[1] != 0, (int) f[2], (int) f[3], f[4] != 0, f[5], gids(number, f[6]));
    }

    private List<Gid.Entry> gids(int port, long tableLength) throws IOException {
        List<Gid.Entry> entries = new ArrayList<>();
        long[] f = new long[3];
        Gid.Type[] types = Gid.Type.values();
        for (int index = 0; index < tableLength; index++) {
            int result = Shim.queryGid(handle, port, index, f);
            // Tables have holes, and the entries of other network namespaces look like holes too.
            if (result != -ErrnoException.ENODATA) {
                check("ibv_query_gid_ex " + name + ":" + port, result);
                if (f[0] < types.length) {
                    entries.add(new Gid.Entry(index, types[(int) f[0]], new Gid(f[1], f[2])));
                }
            }
        }
        return List.copyOf(entries);
    }

    /** The next event, without waiting. */
    public @Nullable Event nextEvent() {
        long[] fields = new long[2];
        return Shim.nextEvent(handle, fields) < 0 ? null : new Event((int) fields[0], fields[1]);
    }

    @Override
    void destroy() throws IOException {
        int freed = Shim.deallocPd(domain);
        check("ibv_close_device " + name, Shim.closeDevice(handle));
        check("ibv_dealloc_pd " + name, freed);
    }

    @Override
    public String toString() {
        return name;
    }
}
