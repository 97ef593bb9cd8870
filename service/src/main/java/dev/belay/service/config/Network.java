package dev.belay.service.config;

import dev.belay.dataplane.fabric.FabricConfig;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The {@code belay.network.*} settings, which {@link FabricConfig} describes. */
public record Network(
        @DefaultValue List<InetAddress> addresses,
        @DefaultValue("0") int port,
        @DefaultValue List<InetAddress> gidAddresses,
        @DefaultValue("0") int partitionKeyIndex,
        @DefaultValue("0") int serviceLevel,
        @DefaultValue("0") int trafficClass,
        @DefaultValue("0") int datagramBytes,
        @Nullable Duration readTimeout,
        @Nullable Integer readConnections) {

    FabricConfig toConfig(FabricConfig.Kind kind, List<String> devices, @Nullable InetAddress address) {
        FabricConfig defaults = FabricConfig.defaults();
        return new FabricConfig(
                kind,
                !addresses.isEmpty() ? addresses : address != null ? List.of(address) : defaults.bindAddresses(),
                port,
                devices,
                gidAddresses,
                partitionKeyIndex,
                serviceLevel,
                trafficClass,
                datagramBytes,
                Objects.requireNonNullElse(readTimeout, defaults.readTimeout()),
                Objects.requireNonNullElse(readConnections, defaults.readConnections()));
    }
}
