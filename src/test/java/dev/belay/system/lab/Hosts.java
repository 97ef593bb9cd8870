package dev.belay.system.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Agents on hosts of their own, and a small disk for their store. It needs root, and namespaces to make them in. */
public final class Hosts implements AutoCloseable {
    private static final List<String> NAMES = List.of("a", "b", "c");

    private final LocalCluster cluster = Lab.cluster("soak", "--address", "10.78.0.9", "--belay.lease=4s");
    private final Map<String, Server> nodes = new HashMap<>();

    public Hosts() {
        assertThat(shell("ip -o link | cut -d: -f2").strip())
                .as("the interfaces: run this by make soak")
                .isEqualTo("lo");
        shell("""
                ip link add switch type bridge; ip addr add 10.78.0.9/24 dev switch; ip link set switch up
                truncate -s 400M "$1.disk"; mkfs.ext4 -q -m 0 "$1.disk"; mkdir "$1"; mount -o loop "$1.disk" "$1"
                """);
        cluster.startCoordinator("coordinator");
        for (String name : NAMES) {
            shell("""
                    ip netns add N; ip link add to-N type veth peer name eth0 netns N; ip link set to-N master switch up
                    ip -n N link set lo up; ip -n N addr add %s/24 dev eth0; ip -n N link set eth0 up
                    """.replace("N", name).formatted(address(name)));
            start(name);
        }
    }

    public LocalCluster cluster() {
        return cluster;
    }

    public Server node(String name) {
        return nodes.get(name);
    }

    public AutoCloseable kill(String name) {
        node(name).process().kill();
        return () -> start(name);
    }

    /** Drops this share of what comes to a host and of what leaves it. */
    public AutoCloseable lose(String name, int percent) {
        String rule = "policy accept; oif != lo iif != lo numgen random mod 100 <= " + (percent - 1) + " drop;";
        shell(
                "ip netns exec %s nft 'table inet loss { chain in { type filter hook input priority 0; %s }; chain out { type filter hook output priority 0; %s }; }'"
                        .formatted(name, rule.replace("oif != lo ", ""), rule.replace("iif != lo ", "")));
        return () -> shell("ip netns exec " + name + " nft delete table inet loss");
    }

    public AutoCloseable fillStore() {
        shell("cat /dev/zero >\"$1/filler\" || true");
        return () -> shell("rm \"$1/filler\"");
    }

    public AutoCloseable freezeStore() {
        shell("mountpoint \"$1\"; fsfreeze -f \"$1\"");
        return () -> shell("fsfreeze -u \"$1\"");
    }

    @Override
    public void close() {
        shell("umount -l \"$1\"");
        cluster.close();
    }

    private void start(String name) {
        Path home = cluster.directory().resolve(name);
        shell("rm -f '" + home.resolve("url") + "'");
        Child agent = cluster.start(
                name,
                Map.of("BELAY_HOME", home.toString(), "BELAY_TOKEN", cluster.token()),
                "nsenter",
                "--net=/run/netns/" + name,
                cluster.distribution().launcher(),
                "server",
                "--node",
                name,
                "--address",
                address(name),
                "--coordinator",
                cluster.coordinator().url(),
                "--store",
                cluster.store(),
                "--fabric",
                "sockets",
                "--memory",
                "256MB");
        nodes.put(name, new Server(name, home, agent).awaitReady());
    }

    private static String address(String name) {
        return "10.78.0." + (1 + NAMES.indexOf(name));
    }

    /** Its first argument is the store. */
    private String shell(String script) {
        Child shell = cluster.start(
                "shell",
                Map.of("PATH", System.getenv("PATH") + ":/usr/sbin:/sbin"),
                "sh",
                "-ec",
                script,
                "sh",
                cluster.store());
        shell.awaitSuccess();
        return shell.output();
    }
}
