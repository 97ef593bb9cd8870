package dev.belay.dataplane.sys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class UnixSocketTest {
    @AutoClose("shutdown")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AutoClose
    private UnixListener listener;

    @AutoClose
    private UnixConnection client;

    @AutoClose
    private UnixConnection server;

    private Path socket;

    @BeforeEach
    void connectThroughAPathTooLongForSunPath(@TempDir Path directory) throws IOException {
        socket = Files.createDirectory(directory.resolve("d".repeat(200))).resolve("agent.sock");
        listener = UnixListener.bind(socket);
        client = UnixConnection.connect(socket);
        server = listener.accept();
    }

    @Test
    void carriesALargeMessageAndItsDescriptors() throws Exception {
        ByteBuffer sent = ByteBuffer.allocateDirect(4 << 20).putLong(3 << 20, 7);
        ByteBuffer received = ByteBuffer.allocateDirect(sent.capacity());
        List<Integer> descriptors = new ArrayList<>();
        try (EventFd original = EventFd.create()) {
            Future<Boolean> read = threads.submit(() -> client.readFully(received, descriptors::add));
            server.write(sent, original.descriptor());
            assertThat(read.get()).isTrue();
            assertThat(received.flip()).isEqualTo(sent.flip());
            assertThat(descriptors).hasSize(1);
            try (EventFd copy = EventFd.adopt(descriptors.getFirst())) {
                copy.signal();
            }
            assertThat(original.drain()).isEqualTo(1);
        }
        assertThat(server.peerPid()).isEqualTo(ProcessHandle.current().pid());
    }

    @Test
    void discardsDescriptorsThatWereNotAskedFor() throws IOException {
        try (SharedMemory unwanted = SharedMemory.create("unwanted", 4096)) {
            client.write(ByteBuffer.allocateDirect(1), unwanted.descriptor());
        }
        assertThat(server.readFully(ByteBuffer.allocateDirect(1))).isTrue();
        try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
            for (Path link : open.filter(Files::exists).toList()) {
                assertThat(Files.readSymbolicLink(link).toString()).doesNotContain("unwanted");
            }
        }
    }

    @Test
    void aPeerThatLeavesEndsReadsAndFailsWrites() throws IOException {
        server.write(ByteBuffer.allocateDirect(1));
        client.write(ByteBuffer.allocateDirect(3));
        client.close();
        assertThat(server.readFully(ByteBuffer.allocateDirect(8))).isFalse();
        assertThatThrownBy(() -> server.write(ByteBuffer.allocateDirect(1))).hasMessageContaining("sendmsg");
    }

    @Test
    void aWriteToAPeerThatDoesNotReadTimesOut() {
        server.sendTimeout(Duration.ofMillis(10));
        assertThatThrownBy(() -> server.write(ByteBuffer.allocateDirect(16 << 20)))
                .isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void anotherThreadCanEndABlockedCall() throws Exception {
        Future<Boolean> read = threads.submit(() -> server.readFully(ByteBuffer.allocateDirect(1)));
        Future<UnixConnection> accept = threads.submit(listener::accept);
        server.shutdown();
        assertThat(read.get()).isFalse();
        listener.close();
        assertThatThrownBy(accept::get).hasCauseInstanceOf(ClosedChannelException.class);
    }

    @Test
    void bindingOverAnExistingFileNamesIt() {
        assertThatThrownBy(() -> UnixListener.bind(socket))
                .isInstanceOfSatisfying(
                        ErrnoException.class, e -> assertThat(e.errno()).isEqualTo(ErrnoException.EADDRINUSE))
                .hasMessageContaining(socket.toString());
    }
}
