package dev.belay.system.lab;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.Server;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** An MPI's launcher. It listens on every interface, so it gets a network of its own, with nothing but loopback. */
public enum Mpi {
    MPICH("mpiexec.hydra -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1"),
    OPENMPI(
            "mpiexec.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader --mca plm isolated --mca mpi_yield_when_idle 1");

    public final String launcher;

    Mpi(String launcher) {
        this.launcher = launcher;
    }

    /** What to put before a command, to give it such a network. */
    public static List<Object> isolated() {
        return List.of(
                "unshare",
                "--net",
                "--map-root-user",
                "sh",
                "-c",
                "PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec \"$@\"",
                "sh");
    }

    /** Starts rank {@code i} on node {@code i}. */
    public Child launch(TestJob job, Path folder, List<Server> nodes, Object... command) {
        var line = new ArrayList<>(isolated());
        line.addAll(List.of(launcher.split(" ", -1)));
        for (Server node : nodes) {
            line.addAll(List.of("-n", 1, "env", "BELAY_HOME=" + node.home()));
            line.addAll(List.of(command));
            line.add(":");
        }
        line.removeLast();
        return job.startIn(folder, nodes.getFirst(), line.toArray());
    }

    /** A program that {@code c/Makefile} built with this MPI. */
    public Path program(String name) {
        return Lab.program(name().toLowerCase(Locale.ROOT) + "/" + name);
    }
}
