package dev.belay.dataplane.verbs;

import static dev.belay.dataplane.sys.ErrnoException.check;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A completion queue with a channel of its own, polled by one thread at a time into a reused array:
 *
 * <pre>
 * | 0 work request id | 8 status | 12 bytes received | 16
 * </pre>
 */
public final class CompletionQueue extends Resource {
    public static final int BATCH = Shim.BATCH;
    public static final int SUCCESS = 0;

    /** The status of a read with a bad key or range. */
    public static final int REMOTE_ACCESS_ERROR = Shim.REMOTE_ACCESS_ERROR;

    private static final long ENTRY_BYTES = 16;

    private final long channel;
    private final MemorySegment polled = Arena.ofAuto().allocate(BATCH * ENTRY_BYTES, 64);
    private boolean armed;

    private CompletionQueue(Device device, int entries, long channel) throws IOException {
        super("ibv_create_cq of " + entries + " on " + device, Shim.createCq(device.handle, entries, channel));
        this.channel = channel;
    }

    /** An overrun is fatal, so there must be room for all its queue pairs to flush at once. */
    public static CompletionQueue create(Device device, int entries) throws IOException {
        long channel = check("ibv_create_comp_channel on " + device, Shim.createChannel(device.handle));
        try {
            return new CompletionQueue(device, entries, channel);
        } catch (IOException e) {
            Shim.destroyChannel(channel);
            throw e;
        }
    }

    public static String describe(int status) {
        return Shim.describeStatus(status);
    }

    /** Readable from a notification until {@link #acknowledge}. */
    public int descriptor() {
        return Shim.channelDescriptor(channel);
    }

    /** Asks for one notification, of the next completion to be added. Poll afterwards, for those added before. */
    public boolean arm() {
        armed = armed || Shim.armCq(handle) == 0;
        return armed;
    }

    public void acknowledge() {
        Shim.takeCqEvent(channel);
        armed = false;
    }

    /** Replaces the array with up to {@link #BATCH} completions. Returns how many, or a negative errno. */
    public int poll() {
        return Shim.pollCq(handle, polled.address());
    }

    public long id(int index) {
        return polled.get(JAVA_LONG, index * ENTRY_BYTES);
    }

    public int status(int index) {
        return polled.get(JAVA_INT, index * ENTRY_BYTES + 8);
    }

    /** For a datagram, this counts the {@link QueuePair#ROUTE_HEADER_BYTES} ahead of it. */
    public int bytes(int index) {
        return polled.get(JAVA_INT, index * ENTRY_BYTES + 12);
    }

    @Override
    void destroy() throws IOException {
        check("ibv_destroy_cq", Shim.destroyCq(handle));
        check("ibv_destroy_comp_channel", Shim.destroyChannel(channel));
    }
}
