package dev.belay.service;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.service.checkpoint.JobNames;
import dev.belay.service.config.Role;
import dev.belay.service.config.Sizes;
import dev.belay.service.store.Compression;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;

/** The options of {@code belay server}, each a short way to set a property. */
@Command(
        name = "belay server",
        description = "Runs a coordinator, an agent, or both. Its files are in BELAY_HOME (~/.local/state/belay).",
        footer = "%nAny other setting is given as --NAME=VALUE, such as --belay.lease=30s, or in"
                + " $BELAY_HOME/belay.yaml.",
        sortOptions = false,
        sortSynopsis = false,
        usageHelpWidth = 110)
final class ServerOptions {
    private static final Pattern PROPERTY = Pattern.compile("--[a-z][\\w-]*(\\.[\\w\\[\\]-]+)+=.*", Pattern.DOTALL);

    enum Roles {
        all,
        coordinator,
        agent
    }

    @Option(names = "--role", paramLabel = "ROLE", description = "all (the default), coordinator or agent")
    private @Nullable Roles role;

    @Option(names = "--port", description = "for REST and metrics; 7470 by default, 0 for any")
    private @Nullable Integer port;

    @Option(
            names = "--address",
            paramLabel = "IP",
            description = "where other nodes reach this one; loopback by default")
    private @Nullable String address;

    @Option(names = "--node", paramLabel = "NAME", description = "this node's name; the host name by default")
    private @Nullable String node;

    @Option(
            names = "--domain",
            paramLabel = "NAME",
            description = "its failure domain, such as a rack; its name by default")
    private @Nullable String domain;

    @Option(names = "--coordinator", paramLabel = "URL,…", description = "for an agent, whose token is in BELAY_TOKEN")
    private @Nullable String coordinator;

    @Option(
            names = "--catalog",
            paramLabel = "URL",
            description = "postgresql://USER@HOST/DATABASE; SQLite in BELAY_HOME by default")
    private @Nullable String catalog;

    @Option(
            names = "--store",
            paramLabel = "STORE",
            description = "a directory that all nodes share, or s3://BUCKET/PREFIX; $BELAY_HOME/store by default")
    private @Nullable String store;

    @Option(names = "--compression", paramLabel = "KIND", description = "in the store: none (the default) or zstd")
    private @Nullable Compression compression;

    @Option(names = "--fabric", paramLabel = "FABRIC", description = "auto (the default), verbs or sockets")
    private FabricConfig.@Nullable Kind fabric;

    @Option(
            names = "--device",
            paramLabel = "DEVICE[:PORT],…",
            description = "RDMA ports to use; all active ones by default")
    private @Nullable String devices;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            description = "the pool's limit, such as 8G; a quarter of memory by default")
    private @Nullable String memory;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "show this help")
    boolean help;

    @Option(names = "--checkup", hidden = true)
    boolean checkup;

    @Option(names = "--export", hidden = true)
    @Nullable
    String export;

    @Option(names = "--export-epoch", hidden = true)
    private @Nullable Long exportEpoch;

    @Option(names = "--export-rank", hidden = true)
    private @Nullable Integer exportRank;

    @Unmatched
    private List<String> others = new ArrayList<>();

    static CommandLine parser(ServerOptions options) {
        return new CommandLine(options)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false);
    }

    String[] profiles() {
        return switch (role != null ? role : coordinator != null ? Roles.agent : Roles.all) {
            case coordinator -> new String[] {Role.COORDINATOR};
            case agent -> new String[] {Role.AGENT};
            case all -> new String[] {Role.COORDINATOR, Role.AGENT};
        };
    }

    /** As Spring's command line. Throws {@link IllegalArgumentException} with a sentence. */
    String[] arguments() {
        if (coordinator != null && role != null && role != Roles.agent) {
            throw new IllegalArgumentException("--coordinator is for --role agent");
        } else if (port != null && (port < 0 || port > 65_535)) {
            throw new IllegalArgumentException("--port must be from 0 to 65535");
        }
        for (String other : others) {
            if (!PROPERTY.matcher(other).matches()) {
                throw new IllegalArgumentException("unknown option '" + other + "'");
            }
        }
        Map<String, @Nullable Object> properties = new LinkedHashMap<>();
        properties.put("export.job", export == null ? null : JobNames.require("job name", export));
        properties.put("export.epoch", exportEpoch);
        properties.put("export.rank", exportRank);
        properties.put("server.port", port);
        properties.put("belay.address", address);
        properties.put("belay.node", node);
        properties.put("belay.domain", domain);
        properties.put("belay.coordinator", coordinator);
        properties.put("belay.catalog.url", catalog);
        properties.put("belay.store", store);
        properties.put("belay.compression", compression);
        properties.put("belay.fabric", fabric);
        properties.put("belay.devices", devices);
        properties.put("belay.memory", memory == null ? null : Sizes.parse("--memory", memory));
        Stream<String> given = properties.entrySet().stream()
                .filter(property -> property.getValue() != null)
                .map(property -> "--" + property.getKey() + "=" + property.getValue());
        return Stream.concat(given, others.stream()).toArray(String[]::new);
    }
}
