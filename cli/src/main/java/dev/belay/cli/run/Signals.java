package dev.belay.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.belay.cli.files.Libc;
import dev.belay.cli.files.Names;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntConsumer;

/** The signals that a launcher passes on. */
public final class Signals {
    /** {@code bin/belay} sets it, so that the JVM leaves SIGUSR2 alone. */
    static final String JVM_SIGNAL_VARIABLE = "_JAVA_SR_SIGNUM=";

    static final int KILL = 9;
    static final int TERM = 15;
    static final int CONT = 18;

    private static final int INT = 2;
    private static final Map<String, Integer> NUMBERS =
            Map.of("HUP", 1, "INT", INT, "USR1", 10, "USR2", 12, "TERM", TERM);

    private Signals() {}

    /** Throws {@link IllegalArgumentException} with a sentence. */
    public static int parse(String name) {
        Integer number = NUMBERS.get(name.toUpperCase(Locale.ROOT).replaceFirst("^SIG", ""));
        if (number == null) {
            throw new IllegalArgumentException(Names.show(name) + " is none of HUP, INT, USR1, USR2 and TERM.");
        }
        return number;
    }

    public interface Start<T> {
        T run() throws IOException;
    }

    /**
     * Starts a child. From then on the signals go to the handler, on a thread of their own, and no longer end this
     * process. One that comes during the start waits for it, so that no child is left behind unwatched.
     *
     * @param sharesTerminal the child gets a terminal's Ctrl-C by itself, and must not get it twice
     */
    public static synchronized <T> T passOn(Start<T> start, boolean sharesTerminal, IntConsumer handler)
            throws IOException {
        handle(sharesTerminal, number -> {
            synchronized (Signals.class) {
                handler.accept(number);
            }
        });
        return start.run();
    }

    private static void handle(boolean sharesTerminal, IntConsumer handler) {
        // The JDK exports this class for want of a standard one, and javac's warning on its name cannot be turned off.
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> listener = Class.forName("sun.misc.SignalHandler");
            MethodHandle run =
                    MethodHandles.publicLookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
            for (Map.Entry<String, Integer> one : NUMBERS.entrySet()) {
                int number = one.getValue();
                Runnable action = () -> {
                    if (number != INT || !sharesTerminal || !isInForeground()) {
                        handler.accept(number);
                    }
                };
                signal.getMethod("handle", signal, listener)
                        .invoke(
                                null,
                                signal.getConstructor(String.class).newInstance(one.getKey()),
                                MethodHandleProxies.asInterfaceInstance(
                                        listener, MethodHandles.dropArguments(run.bindTo(action), 0, signal)));
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the distribution's runtime has jdk.unsupported", e);
        }
    }

    static void send(long pid, int number) {
        try {
            Libc.call("kill", pid, number);
        } catch (Libc.Errno _) {
            // It has just ended.
        }
    }

    private static boolean isInForeground() {
        try {
            String stat = Files.readString(Path.of("/proc/self/stat"), ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            return fields[2].equals(fields[5]);
        } catch (IOException _) {
            return false;
        }
    }
}
