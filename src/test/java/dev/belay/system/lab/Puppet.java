package dev.belay.system.lab;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;

/** A rank that takes commands. {@code c/puppet.c} lists those of the usual one. */
public final class Puppet {
    private final LocalCluster cluster;
    private final Child process;

    /** A result of {@code belay.h}, with the error's sentence or the command's answer. */
    public record Reply(int code, String text) {
        public static final int OK = 0;
        public static final int FRESH = 1;
        public static final int DUE = 6;
        public static final int INVALID = -1;
        public static final int UNREACHABLE = -2;
        public static final int REFUSED = -3;
        public static final int MISMATCH = -4;
        public static final int LOST = -5;
        public static final int FAILED = -6;
        public static final int ENDED = -7;
        public static final int NOT_FOUND = -10;

        public long number() {
            return Long.parseLong(text);
        }
    }

    Puppet(LocalCluster cluster, Child process) {
        this.cluster = cluster;
        this.process = process;
    }

    public Child process() {
        return process;
    }

    public Reply ask(String command) {
        process.tell(command);
        return reply();
    }

    /** The answer to the oldest command that has not had one. */
    public Reply reply() {
        String[] parts = process.awaitLine("= ").split(" ", 2);
        return new Reply(Integer.parseInt(parts[0]), parts[1]);
    }

    /** Waits until a running puppet has taken another step, and returns where it is. */
    public long awaitProgress() {
        long before = ask("step").number();
        return Lab.eventually().until(() -> ask("step").number(), step -> step > before);
    }

    /** Stops the process with SIGSTOP, until the result is closed. */
    public AutoCloseable freeze() {
        Lab.signal(cluster, process, "STOP");
        return () -> Lab.signal(cluster, process, "CONT");
    }
}
