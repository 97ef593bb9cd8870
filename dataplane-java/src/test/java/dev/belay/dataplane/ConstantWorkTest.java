package dev.belay.dataplane;

import static java.lang.constant.ConstantDescs.MTD_void;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** No list is scanned. A step is a branch or a return in the real classes, so the count does not depend on a clock. */
public class ConstantWorkTest {
    private static final int PULLS = 8000;

    @Test
    void aDatagramCostsTheSameWhateverTheWindow() throws Exception {
        Predicate<String> windows = name -> name.contains(".reliability.") || name.contains(".cycle.");
        assertThat(cost(windows, 256, 0, 4000, Counter.DATAGRAMS_SENT))
                .isLessThan(1.5 * cost(windows, 8, 0, 4000, Counter.DATAGRAMS_SENT));
    }

    @Test
    void aChunkCostsTheSameWhateverThePeersAndOtherChunks() throws Exception {
        Predicate<String> product = name -> !name.contains("Simulated");
        assertThat(cost(product, 256, 1000, 4000, Counter.READS))
                .isLessThan(1.5 * cost(product, 256, 0, 40, Counter.READS));
    }

    private static double cost(Predicate<String> counted, int window, int idlePeers, int atOnce, Counter per)
            throws ReflectiveOperationException {
        return (double) new Counting(counted)
                .loadClass(ConstantWorkTest.class.getName())
                .getMethod("stepsPer", int.class, int.class, int.class, String.class)
                .invoke(null, window, idlePeers, atOnce, per.name());
    }

    /** Runs on the counting classes. */
    public static double stepsPer(int window, int idlePeers, int atOnce, String counter) {
        SimulatedNetwork network = new SimulatedNetwork(1, 1, 512);
        Tuning tuning = Tuning.DEFAULTS.withWindows(window, 0, 0, 0);
        SimulatedAgent hub = new SimulatedAgent(network, "hub", tuning);
        Map<String, Endpoint> endpoints = new HashMap<>();
        for (int i = 0; i <= idlePeers; i++) {
            SimulatedAgent peer = new SimulatedAgent(network, "n" + i, tuning);
            peer.engine.peers(Map.of(hub.node, hub.endpoint()));
            endpoints.put(peer.node, peer.endpoint());
        }
        hub.engine.peers(endpoints);
        endpoints.keySet().forEach(node -> pull(network, hub, node, 1));

        // Late datagrams keep the receive window in use.
        network.reordering = 0.002;
        long before = hub.engine.stats().count(Counter.valueOf(counter));
        Steps.count = 0;
        for (int done = 0; done < PULLS; done += atOnce) {
            pull(network, hub, "n0", atOnce);
        }
        double steps = (double) Steps.count;
        DataPlaneStats stats = hub.engine.stats();
        assertThat(stats.queues().get(Gauge.SEND_WINDOW).highWater()).isGreaterThan(Math.min(window, atOnce / 16) / 2);
        return steps / (double) (stats.count(Counter.valueOf(counter)) - before);
    }

    private static void pull(SimulatedNetwork network, SimulatedAgent hub, String node, int count) {
        List<CompletableFuture<Void>> pulls = IntStream.range(0, count)
                .mapToObj(i -> hub.pull(node, new ChunkKey(1, i, 1)))
                .toList();
        network.run(2000 * SimulatedNetwork.MILLISECOND);
        assertThat(pulls).allMatch(pull -> pull.state() == CompletableFuture.State.SUCCESS);
    }

    public static final class Steps {
        static long count;

        private Steps() {}

        public static void step() {
            count++;
        }
    }

    /** Loads the data plane again, with a count before each step of the chosen classes. */
    private static final class Counting extends ClassLoader {
        private static final ClassTransform COUNT = ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof BranchInstruction || element instanceof ReturnInstruction) {
                code.invokestatic(ClassDesc.of(Steps.class.getName()), "step", MTD_void);
            }
            code.with(element);
        });

        private final Predicate<String> counted;

        Counting(Predicate<String> counted) {
            this.counted = name -> !name.startsWith(ConstantWorkTest.class.getName()) && counted.test(name);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = name.startsWith("dev.belay.") ? findLoadedClass(name) : super.loadClass(name, resolve);
            if (known != null) {
                return known;
            }
            try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
                byte[] bytes = in.readAllBytes();
                if (counted.test(name)) {
                    bytes = ClassFile.of().transformClass(ClassFile.of().parse(bytes), COUNT);
                }
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
