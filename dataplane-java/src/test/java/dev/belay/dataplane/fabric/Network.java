package dev.belay.dataplane.fabric;

import static dev.belay.dataplane.fabric.ReadStatus.OK;
import static dev.belay.dataplane.fabric.ReadStatus.UNREACHABLE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** The base of tests that drive several nodes from one thread. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class Network {
    final List<Node> nodes = new ArrayList<>();
    private long lastToken;

    @AfterEach
    void closeAll() {
        nodes.forEach(Node::close);
        nodes.clear();
    }

    Node open(FabricConfig config) throws IOException {
        nodes.add(new Node(config));
        return nodes.getLast();
    }

    /** Runs every node's duty cycle until the condition holds. */
    void runUntil(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            assertThat(Thread.interrupted()).as("timed out").isFalse();
            if (nodes.stream().mapToInt(Node::step).sum() == 0) {
                LockSupport.parkNanos(200_000);
            }
        }
    }

    long start(Node node, PeerPath path, int rail, long address, int key, Region target, long offset, int length) {
        long token = ++lastToken;
        runUntil(() -> node.fabric.read(path, rail, address, key, target, offset, length, token));
        return token;
    }

    ReadStatus finish(Node node, long token) {
        runUntil(() -> node.reads.containsKey(token));
        return node.reads.get(token);
    }

    void assertCopies(Node node, PeerPath path, int rail, Region source) throws IOException {
        int bytes = (int) source.memory().byteSize();
        try (Region target = node.zeroedRegion(bytes)) {
            assertThat(finish(node, start(node, path, rail, source.address(), source.key(rail), target, 0, bytes)))
                    .isEqualTo(OK);
            assertSame(target.memory(), source.memory());
        }
    }

    void assertCannotRead(Node node, PeerPath path, Region source) throws IOException {
        try (Region target = node.zeroedRegion(16)) {
            assertThat(finish(node, start(node, path, 0, source.address(), source.key(0), target, 0, 16)))
                    .isEqualTo(UNREACHABLE);
            assertThat(target.memory().toArray(JAVA_BYTE)).containsOnly(0);
        }
    }

    static void assertSame(MemorySegment actual, MemorySegment expected) {
        assertThat(actual.mismatch(expected)).as("the first wrong byte").isEqualTo(-1);
    }

    /** Sends until a datagram gets through. */
    void exchange(Node from, PeerPath path, Node to, int rail) {
        to.datagrams.clear();
        runUntil(() -> {
            from.send(path, rail, 0, 8);
            return to.datagrams.stream().anyMatch(datagram -> datagram.rail() == rail);
        });
    }
}
