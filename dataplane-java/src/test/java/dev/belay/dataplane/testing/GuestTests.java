package dev.belay.dataplane.testing;

import java.io.PrintWriter;
import java.lang.reflect.Array;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.platform.engine.discovery.DiscoverySelectors;

/**
 * The guest's end of {@link Guest#runTests}. It uses the JUnit launcher that runs the host's tests, which Surefire and
 * IDEs supply only at run time; hence the reflection.
 */
public final class GuestTests {
    private GuestTests() {}

    public static void main(String[] classes) throws ReflectiveOperationException {
        Class<?> builderType = type("core.LauncherDiscoveryRequestBuilder");
        Object builder = builderType.getMethod("request").invoke(null);
        List<?> selectors =
                Arrays.stream(classes).map(DiscoverySelectors::selectClass).toList();
        builderType.getMethod("selectors", List.class).invoke(builder, selectors);
        Object request = builderType.getMethod("build").invoke(builder);

        Object listener =
                type("listeners.SummaryGeneratingListener").getConstructor().newInstance();
        Object listeners = Array.newInstance(type("TestExecutionListener"), 1);
        Array.set(listeners, 0, listener);
        type("Launcher")
                .getMethod("execute", type("LauncherDiscoveryRequest"), listeners.getClass())
                .invoke(type("core.LauncherFactory").getMethod("create").invoke(null), request, listeners);

        Object summary = listener.getClass().getMethod("getSummary").invoke(listener);
        Class<?> summaryType = type("listeners.TestExecutionSummary");
        var out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
        summaryType.getMethod("printFailuresTo", PrintWriter.class, int.class).invoke(summary, out, 20);
        long found = (long) summaryType.getMethod("getTestsFoundCount").invoke(summary);
        long passed = (long) summaryType.getMethod("getTestsSucceededCount").invoke(summary);
        long failures = (long) summaryType.getMethod("getTotalFailureCount").invoke(summary);
        out.println(passed + " of " + found + " tests passed");
        System.exit(found > 0 && passed == found && failures == 0 ? 0 : 1);
    }

    static Path launcherJar() {
        try {
            return Path.of(type("Launcher")
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
        } catch (ClassNotFoundException | URISyntaxException e) {
            throw new IllegalStateException("Java runs in the guest only from a JUnit test", e);
        }
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName("org.junit.platform.launcher." + name);
    }
}
