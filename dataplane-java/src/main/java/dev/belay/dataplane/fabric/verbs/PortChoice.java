package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.verbs.Gid;
import dev.belay.dataplane.verbs.Port;
import java.net.Inet4Address;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whether one port becomes a rail, and why.
 *
 * @param port null if the device could not be opened
 * @param gid the GID that the rail uses, if chosen
 * @param reason for a port that is unusable, it includes the cure
 */
public record PortChoice(
        String device, int number, @Nullable Port port, Verdict verdict, Gid.@Nullable Entry gid, String reason) {

    public enum Verdict {
        CHOSEN,
        /** Down, or left out by the configuration. */
        PASSED_OVER,
        /** Active and wanted, but it cannot be used. */
        UNUSABLE
    }

    /** Judges a port of a device that has the InfiniBand transport. */
    static PortChoice of(String device, Port port, FabricConfig config) {
        String refusal = null;
        Gid.Entry gid = port.gids().stream()
                .filter(entry -> objection(port, entry, config) == null)
                .min(Comparator.comparing((Gid.Entry entry) -> !(entry.gid().toAddress() instanceof Inet4Address))
                        .thenComparingInt(Gid.Entry::index))
                .orElse(null);
        if (port.maxMessageBytes() < Fabric.MAX_READ_BYTES || port.mtuBytes() < Fabric.MIN_DATAGRAM_BYTES) {
            refusal = "its MTU of %d or its largest message of %d bytes is too small; raise the link's MTU"
                    .formatted(port.mtuBytes(), port.maxMessageBytes());
        } else if (gid == null && config.gidAddresses().isEmpty()) {
            refusal = "it has no routable RoCE v2 GID; give its network interface an IP address, and in Kubernetes"
                    + " use the host network or a secondary attachment";
        } else if (gid == null) {
            refusal = "it has no RoCE v2 GID among " + config.gidAddresses() + "; name one of its addresses";
        }
        if (gid == null || refusal != null || !port.active() || !isWanted(device, port.number(), config)) {
            return rejected(device, port.number(), port, port.active(), String.valueOf(refusal), config);
        }
        String link = port.ethernet() ? "RoCE v2 " + gid.gid() : "InfiniBand LID " + port.lid();
        String reason = link + ", GID index " + gid.index() + ", MTU " + port.mtuBytes();
        return new PortChoice(device, port.number(), port, Verdict.CHOSEN, gid, reason);
    }

    /** A port that cannot be used, which matters only if it is active and wanted. */
    static PortChoice rejected(
            String device, int number, @Nullable Port port, boolean active, String refusal, FabricConfig config) {
        if (!isWanted(device, number, config)) {
            return new PortChoice(device, number, port, Verdict.PASSED_OVER, null, "not among the devices named");
        }
        return active
                ? new PortChoice(device, number, port, Verdict.UNUSABLE, null, refusal)
                : new PortChoice(device, number, port, Verdict.PASSED_OVER, null, "not active; check its link");
    }

    /** Why an entry of a port's GID table cannot be used, or null if it can. Of those, IPv4 goes before IPv6. */
    public static @Nullable String objection(Port port, Gid.Entry entry, FabricConfig config) {
        if (!port.ethernet()) {
            return null;
        }
        if (entry.type() != Gid.Type.ROCE_V2) {
            return "not RoCE v2";
        }
        if (config.gidAddresses().isEmpty()) {
            return entry.gid().toAddress().isLinkLocalAddress() ? "link-local" : null;
        }
        return config.gidAddresses().contains(entry.gid().toAddress()) ? null : "not a configured address";
    }

    private static boolean isWanted(String device, int number, FabricConfig config) {
        List<String> names = config.devices();
        return names.isEmpty() || names.contains(device) || names.contains(device + ":" + number);
    }

    boolean isNamed(String name) {
        return name.equals(device) || name.equals(name());
    }

    public String name() {
        return device + ":" + number;
    }

    @Override
    public String toString() {
        return name() + " (" + reason + ")";
    }
}
