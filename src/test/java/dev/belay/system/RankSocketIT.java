package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** A process that does not speak as libbelay does is dropped and counted, and no other job notices. */
class RankSocketIT extends SystemTest {
    private static final int HELLO = 1;
    private static final int CHECKPOINT = 6;
    private static final int COPIED = 10;
    private static final int WELCOME = 65;
    private static final int COPY_OUT = 69;

    private static ByteBuffer frame(int type, ByteBuffer body) {
        return buffer(8 + body.position())
                .putInt(body.position())
                .putInt(type)
                .put(body.flip())
                .flip();
    }

    private static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
    }

    private static void text(ByteBuffer out, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        out.putInt(bytes.length).put(bytes);
    }

    private SocketChannel connect() throws IOException {
        return SocketChannel.open(UnixDomainSocketAddress.of(a.home().resolve("agent.sock")));
    }

    private SocketChannel attach(String name) throws IOException {
        ByteBuffer hello =
                buffer(1024).putInt(1).putInt(0).putInt(0).putInt(0).putInt(0).putInt(1);
        text(hello, name);
        text(hello, lab.cluster().token());
        SocketChannel socket = connect();
        socket.write(frame(HELLO, hello));
        assertThat(skipTo(socket, WELCOME)).as("welcomed").isTrue();
        return socket;
    }

    /** Reads frames up to one of this type. Returns false if the agent hangs up first. */
    private static boolean skipTo(SocketChannel socket, int type) {
        try {
            var in = Channels.newInputStream(socket);
            for (byte[] header = in.readNBytes(8); header.length == 8; header = in.readNBytes(8)) {
                ByteBuffer fields = buffer(8).put(header);
                in.skipNBytes(fields.getInt(0));
                if (fields.getInt(4) == type) {
                    return true;
                }
            }
            return false;
        } catch (IOException reset) {
            return false;
        }
    }

    @Test
    void garbageIsDroppedAndCountedAndHarmsNoOtherJob() throws IOException {
        Ranks bystander = job.run(a, b);
        double before = Meters.of(lab.cluster(), a).sum("belay_rank_malformed_frames_total");
        Random random = new Random(1);
        byte[] noise = new byte[300];
        random.nextBytes(noise);
        List<ByteBuffer> garbage = List.of(
                ByteBuffer.wrap(noise),
                buffer(8).putInt(-1).putInt(HELLO).flip(),
                frame(HELLO, buffer(4).putInt(1)),
                frame(CHECKPOINT, buffer(16).putLong(-5).putLong(1)),
                frame(CHECKPOINT, buffer(3).put(noise, 0, 3)),
                frame(COPIED, buffer(4).putInt(0)),
                frame(999, buffer(0)));

        for (ByteBuffer bytes : garbage) {
            try (TestJob own = lab.job("garbage");
                    SocketChannel stranger = connect();
                    SocketChannel attached = attach(own.name())) {
                for (SocketChannel socket : List.of(stranger, attached)) {
                    socket.write(bytes.duplicate());
                    assertThat(skipTo(socket, -1)).isFalse();
                }
            }
        }

        eventually()
                .until(() -> Meters.of(lab.cluster(), a).sum("belay_rank_malformed_frames_total")
                        == before + 2 * garbage.size());
        long step = job.checkpoint(DURABLE).step();
        bystander.kill();
        job.launch(a, b).protect("state", 100_000).resume(step);
    }

    @Test
    void aRankThatGoesInMidCopyLeavesNoCheckpoint() throws IOException {
        try (SocketChannel socket = attach(job.name())) {
            socket.write(frame(CHECKPOINT, buffer(20).putLong(1).putLong(1).putInt(0)));
            assertThat(skipTo(socket, COPY_OUT)).isTrue();
        }

        eventually()
                .untilAsserted(() -> assertThat(api.epochs(job.name()))
                        .singleElement()
                        .extracting(Epoch::state)
                        .isEqualTo("failed"));
        job.launch(a).protect("state", 1).fresh();
    }
}
