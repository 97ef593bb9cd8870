package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.verbs.PortChoice.Verdict;
import dev.belay.dataplane.verbs.Device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This node's RDMA ports, and which of them a configuration chooses. Taking one changes nothing.
 *
 * @param libraryProblem why libibverbs could not list devices, if it could not
 */
public record VerbsSurvey(
        FabricConfig config,
        List<PortChoice> ports,
        @Nullable String libraryProblem) {
    private static final Path SYSFS = Path.of("/sys/class/infiniband");

    public static VerbsSurvey take(FabricConfig config) throws IOException {
        // The kernel's list shows the devices that libibverbs leaves out for want of a provider or a device file.
        SortedSet<String> names = new TreeSet<>(list(SYSFS));
        String libraryProblem = null;
        try {
            names.addAll(Device.names());
        } catch (IOException e) {
            libraryProblem = e.getMessage();
        }
        List<PortChoice> ports = new ArrayList<>();
        for (String name : names) {
            try {
                ports.addAll(inspect(name, config));
            } catch (IOException e) {
                ports.addAll(inspectUnopened(name, e, config));
            }
        }
        return new VerbsSurvey(config, List.copyOf(ports), libraryProblem);
    }

    private static List<PortChoice> inspect(String name, FabricConfig config) throws IOException {
        List<PortChoice> ports = new ArrayList<>();
        try (Device device = Device.open(name)) {
            for (int number = 1; number <= device.limits().ports(); number++) {
                var port = device.port(number);
                ports.add(
                        device.limits().infinibandTransport()
                                ? PortChoice.of(name, port, config)
                                : PortChoice.rejected(
                                        name, number, port, port.active(), "it is not InfiniBand or RoCE", config));
            }
        }
        return ports;
    }

    private static List<PortChoice> inspectUnopened(String name, IOException cause, FabricConfig config)
            throws IOException {
        String refusal = cause.getMessage() + "; install libibverbs1 and ibverbs-providers, load ib_uverbs, and let"
                + " this user or container open /dev/infiniband/uverbs*";
        List<PortChoice> ports = new ArrayList<>();
        Path directory = SYSFS.resolve(name).resolve("ports");
        for (String number : list(directory)) {
            boolean active =
                    Files.readString(directory.resolve(number).resolve("state")).contains("ACTIVE");
            ports.add(PortChoice.rejected(name, Integer.parseInt(number), null, active, refusal, config));
        }
        return ports;
    }

    private static List<String> list(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        }
    }

    /** True if sockets are the natural choice: no port is active, and the configuration asks for none. */
    public boolean findsNothing() {
        return config.devices().isEmpty()
                && config.gidAddresses().isEmpty()
                && ports.stream().allMatch(port -> port.verdict() == Verdict.PASSED_OVER);
    }

    /**
     * The rails, in the order in which their devices were named, or else by name. Ports beyond {@link Fabric#MAX_RAILS}
     * are left out.
     *
     * @throws IOException if there is none, or a device that was named gives none
     */
    public List<PortChoice> rails() throws IOException {
        List<PortChoice> chosen =
                ports.stream().filter(port -> port.verdict() == Verdict.CHOSEN).toList();
        List<PortChoice> rails = new ArrayList<>();
        for (String name : config.devices()) {
            if (!rails.addAll(chosen.stream().filter(port -> port.isNamed(name)).toList())) {
                throw failure("The RDMA device " + name + " has no usable port");
            }
        }
        if (chosen.isEmpty()) {
            throw failure("No RDMA port is usable");
        }
        return (rails.isEmpty() ? chosen : rails)
                .stream().distinct().limit(Fabric.MAX_RAILS).toList();
    }

    private IOException failure(String what) {
        return new IOException(what + ": " + this + ". To run without RDMA, use --fabric sockets");
    }

    @Override
    public String toString() {
        return ports.isEmpty()
                ? "this node has no RDMA device"
                : ports.stream().map(PortChoice::toString).collect(Collectors.joining(", "));
    }
}
