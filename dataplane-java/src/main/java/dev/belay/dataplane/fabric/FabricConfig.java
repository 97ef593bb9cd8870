package dev.belay.dataplane.fabric;

import java.net.InetAddress;
import java.time.Duration;
import java.util.List;

/**
 * Which fabric to open, and how. Start from {@link #defaults()}.
 *
 * @param bindAddresses sockets: one rail for each. Peers are told these addresses, so none may be a wildcard.
 * @param port sockets: the UDP and TCP port of every rail; 0 for any
 * @param devices verbs: the rails, as in {@code mlx5_0} or {@code mlx5_0:1}; empty for all active ports
 * @param gidAddresses verbs: a RoCE port uses the GID of one of these addresses; empty for its best GID
 * @param partitionKeyIndex verbs: the index into the port's P_Key table
 * @param serviceLevel verbs: the InfiniBand service level
 * @param trafficClass verbs: the RoCE traffic class (DSCP times four, plus ECN), which selects the lossless queue
 * @param datagramBytes an upper limit on datagrams; 0 to go by the MTU alone
 * @param readTimeout how long one read may take, with the making of its connection
 * @param readConnections how many connections this agent reads over at once. It serves four times as many.
 */
public record FabricConfig(
        Kind kind,
        List<InetAddress> bindAddresses,
        int port,
        List<String> devices,
        List<InetAddress> gidAddresses,
        int partitionKeyIndex,
        int serviceLevel,
        int trafficClass,
        int datagramBytes,
        Duration readTimeout,
        int readConnections) {

    public enum Kind {
        /** Verbs where a port is active, and otherwise sockets. */
        AUTO,
        VERBS,
        SOCKETS
    }

    public FabricConfig {
        bindAddresses = List.copyOf(bindAddresses);
        devices = List.copyOf(devices);
        gidAddresses = List.copyOf(gidAddresses);
        requireRange("number of bind addresses", bindAddresses.size(), 1, Fabric.MAX_RAILS);
        requireRange("port", port, 0, 65_535);
        requireRange("number of devices", devices.size(), 0, Fabric.MAX_RAILS);
        requireRange("partition key index", partitionKeyIndex, 0, 65_535);
        requireRange("service level", serviceLevel, 0, 15);
        requireRange("traffic class", trafficClass, 0, 255);
        if (datagramBytes != 0) {
            requireRange("datagram size", datagramBytes, Fabric.MIN_DATAGRAM_BYTES, Fabric.MAX_DATAGRAM_BYTES);
        }
        requireRange("read timeout in milliseconds", readTimeout.toMillis(), 100, 3_600_000);
        requireRange("number of read connections", readConnections, 1, 512);
        for (InetAddress address : bindAddresses) {
            if (address.isAnyLocalAddress()) {
                throw new IllegalArgumentException("The fabric cannot bind to " + address.getHostAddress()
                        + ": name the address at which other nodes reach this one");
            }
        }
    }

    public static FabricConfig defaults() {
        List<InetAddress> loopback = List.of(InetAddress.getLoopbackAddress());
        return new FabricConfig(Kind.AUTO, loopback, 0, List.of(), List.of(), 0, 0, 0, 0, Duration.ofSeconds(10), 64);
    }

    public FabricConfig withKind(Kind kind) {
        return new FabricConfig(
                kind,
                bindAddresses,
                port,
                devices,
                gidAddresses,
                partitionKeyIndex,
                serviceLevel,
                trafficClass,
                datagramBytes,
                readTimeout,
                readConnections);
    }

    public FabricConfig withSockets(List<InetAddress> bindAddresses, int port) {
        return new FabricConfig(
                kind,
                bindAddresses,
                port,
                devices,
                gidAddresses,
                partitionKeyIndex,
                serviceLevel,
                trafficClass,
                datagramBytes,
                readTimeout,
                readConnections);
    }

    public FabricConfig withVerbs(List<String> devices, List<InetAddress> gidAddresses) {
        return new FabricConfig(
                kind,
                bindAddresses,
                port,
                devices,
                gidAddresses,
                partitionKeyIndex,
                serviceLevel,
                trafficClass,
                datagramBytes,
                readTimeout,
                readConnections);
    }

    public FabricConfig withDatagramBytes(int datagramBytes) {
        return new FabricConfig(
                kind,
                bindAddresses,
                port,
                devices,
                gidAddresses,
                partitionKeyIndex,
                serviceLevel,
                trafficClass,
                datagramBytes,
                readTimeout,
                readConnections);
    }

    public FabricConfig withReads(Duration readTimeout, int readConnections) {
        return new FabricConfig(
                kind,
                bindAddresses,
                port,
                devices,
                gidAddresses,
                partitionKeyIndex,
                serviceLevel,
                trafficClass,
                datagramBytes,
                readTimeout,
                readConnections);
    }

    /** The largest datagram that this configuration allows on any link. */
    public int datagramLimit() {
        return datagramBytes == 0 ? Fabric.MAX_DATAGRAM_BYTES : datagramBytes;
    }

    /** How many connections peers may read over at once. */
    public int servedConnections() {
        return 4 * readConnections;
    }

    private static void requireRange(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    "The fabric's %s must be from %d to %d, not %d".formatted(name, least, most, value));
        }
    }
}
