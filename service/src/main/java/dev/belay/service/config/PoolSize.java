package dev.belay.service.config;

import dev.belay.dataplane.pool.ChunkPool;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How large the pool is. On verbs every slot is pinned once for each rail, so the pool must fit the limit on locked
 * memory: a checkpoint is the wrong moment to find out that it does not.
 *
 * @param wanted as configured, or a quarter of the machine or container
 * @param lockable what the limit leaves for the pool; {@link Long#MAX_VALUE} if there is none
 */
public record PoolSize(long wanted, boolean configured, long lockable) {
    public static final String CURE = "raise the limit on locked memory: 'ulimit -l unlimited', LimitMEMLOCK=infinity"
            + " under systemd, or root with CAP_IPC_LOCK in a container";

    /** Datagram buffers, queues, and large messages. */
    private static final long OTHER_PINNED_PER_RAIL = 64L << 20;

    private static final int CAP_IPC_LOCK = 14;

    /** {@code pinningRails} is 0 on sockets. */
    public static PoolSize of(BelayProperties properties, int pinningRails) throws IOException {
        String memory = properties.memory();
        long machine = ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
                .getTotalMemorySize();
        long wanted = memory != null
                ? Long.parseLong(memory)
                : Math.clamp(machine / 4, ChunkPool.MIN_BYTES, ChunkPool.MAX_BYTES);
        long limit = lockLimit(
                Files.readString(Path.of("/proc/self/limits")), Files.readString(Path.of("/proc/self/status")));
        boolean unbounded = pinningRails == 0 || limit == Long.MAX_VALUE;
        return new PoolSize(
                wanted,
                memory != null,
                unbounded ? Long.MAX_VALUE : Math.max(0, limit / pinningRails - OTHER_PINNED_PER_RAIL));
    }

    /** Whether there is a pool at all. Only a size that nobody asked for gives way to the limit. */
    public boolean isPossible() {
        return lockable >= (configured ? wanted : ChunkPool.MIN_BYTES);
    }

    public long bytes() {
        return Math.min(wanted, lockable);
    }

    public String describeShortfall() {
        return "the limit on locked memory leaves " + (lockable >> 20) + " MiB for a pool of " + (wanted >> 20)
                + " MiB";
    }

    static long lockLimit(String limits, String status) {
        Matcher capabilities = Pattern.compile("CapEff:\\s+([0-9a-f]{16})").matcher(status);
        Matcher limit = Pattern.compile("Max locked memory\\s+([0-9]{1,18})\\s").matcher(limits);
        boolean exempt =
                capabilities.find() && (HexFormat.fromHexDigitsToLong(capabilities.group(1)) >> CAP_IPC_LOCK & 1) == 1;
        return !exempt && limit.find() ? Long.parseLong(limit.group(1)) : Long.MAX_VALUE;
    }
}
