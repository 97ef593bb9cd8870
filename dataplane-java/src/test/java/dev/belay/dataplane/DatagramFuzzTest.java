package dev.belay.dataplane;

import static dev.belay.dataplane.SimulatedNetwork.MICROSECOND;
import static dev.belay.dataplane.SimulatedNetwork.MILLISECOND;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.channel.Forger;
import dev.belay.dataplane.channel.Forger.Header;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.reliability.Sequence;
import dev.belay.dataplane.testing.Fuzzer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The fuzzer is a peer with both keys and a rank of a job, so its datagrams and frames reach every state machine. */
public class DatagramFuzzTest {
    private static final long VC = 1;

    @Test
    void fuzz() throws Exception {
        Fuzzer.run(getClass(), 1_000);
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws IOException {
        new Liar(data).play();
    }

    private static final class Liar {
        final FuzzedDataProvider data;
        final Siege siege = new Siege();
        final SimulatedFabric fabric = new SimulatedFabric(siege.network, "liar", () -> {});
        final Region lane = fabric.register(Payloads.view(0, 4 * Siege.RING));
        final Forger forger = new Forger(siege.home.fabric.key(), fabric.key());
        final NativeRank rank;
        int session;
        int sequence = Sequence.FIRST;
        int expected = Sequence.FIRST;
        int echo = Sequence.FIRST;

        Liar(FuzzedDataProvider data) throws IOException {
            this.data = data;
            fabric.tap = this::listen;
            fabric.connect(siege.home.node, siege.home.fabric.key());
            siege.introduce(Map.of(fabric.node, new Endpoint(fabric.key(), fabric.address())));
            rank = siege.attach(siege.home, Siege.BESIEGED, 0, siege.home.node, fabric.node);
            siege.run(MILLISECOND);
            send(Forger.frame(FrameType.CONNECT, VC, Siege.BESIEGED, 1, 0, Siege.RING, 0));
        }

        void play() {
            for (int step = 0; step < 64 && data.remainingBytes() > 0; step++) {
                switch (data.consumeInt(0, 15)) {
                    case 0 -> siege.home.fabric.arrive(0, bytes());
                    case 1 -> send(bytes());
                    case 2, 3 -> forgeHeader();
                    case 4, 5 -> siege.call(rank, 1, data);
                    case 6, 7 -> siege.cut(rank.port, 1, data);
                    case 8 ->
                        siege.futures.add(siege.home.pull(fabric.node, new ChunkKey(1, 0, data.consumeInt(0, 7))));
                    case 9 -> siege.run(data.consumeInt(0, 400) * MILLISECOND);
                    default -> send(frame());
                }
                siege.run(300 * MICROSECOND);
            }
            siege.end();
        }

        byte[] frame() {
            FrameType type = data.pickValue(FrameType.values());
            long id = data.consumeBoolean() ? VC : Siege.number(data);
            if (type == FrameType.DATA) {
                return Forger.data(id, MemorySegment.ofArray(bytes()));
            }
            long[] fields = new long[Forger.fields(type)];
            Arrays.setAll(fields, _ -> Siege.number(data));
            if ((type == FrameType.OFFER || type == FrameType.LANE_OFFER) && data.consumeBoolean()) {
                fields[0] = lane.address();
                fields[2] = (long) lane.key(1) << Integer.SIZE | lane.key(0);
            }
            return Forger.frame(type, id, fields);
        }

        void send(byte[] frames) {
            Header header = new Header(Forger.DATA, session, sequence, ++sequence, expected, echo);
            siege.home.fabric.arrive(0, forger.datagram(header, frames));
        }

        void forgeHeader() {
            int flags = data.consumeInt(0, 255);
            Header header =
                    new Header(flags, near(session), near(sequence), near(sequence), near(expected), near(echo));
            byte[] payload = (flags & Forger.DATA) != 0 ? frame() : Arrays.copyOf(bytes(), Forger.BITMAP_BYTES);
            siege.home.fabric.arrive(data.consumeInt(0, 1), forger.datagram(header, payload));
        }

        int near(int value) {
            return data.consumeBoolean() ? value + (int) Siege.number(data) - 2 : value;
        }

        byte[] bytes() {
            return data.consumeBytes(data.consumeInt(0, 255));
        }

        /** Follows the agent's numbers, so that the next datagram is in its turn. */
        void listen(byte[] datagram) {
            Header header = Header.of(datagram);
            if (header.session() != session) {
                session = header.session();
                expected = Sequence.FIRST;
                echo = Sequence.FIRST;
            }
            sequence = header.expected();
            if (header.flags() == Forger.DATA) {
                expected += header.sequence() == expected ? 1 : 0;
                echo = header.transmission();
            }
        }
    }
}
