package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.fabric.core.Peer;
import dev.belay.dataplane.fabric.core.Resources;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The holder's end of a TCP connection. It publishes the peer and the region before it checks that they are still
 * allowed, and whoever withdraws one looks here afterwards: so one of the two always sees the other.
 */
final class ServedConnection {
    private final SocketChannel socket;
    private final RegionTable regions;
    private volatile @Nullable Peer peer;
    private volatile @Nullable Region sending;
    private volatile long lastProgress = System.nanoTime();

    ServedConnection(SocketChannel socket, RegionTable regions) {
        this.socket = socket;
        this.regions = regions;
    }

    /** Null until the hello is accepted. */
    @Nullable
    Peer peer() {
        return peer;
    }

    @Nullable
    Region sending() {
        return sending;
    }

    long lastProgress() {
        return lastProgress;
    }

    /** Makes {@link #serve} return soon. */
    void interrupt() {
        Resources.closeOrLog(socket);
    }

    void serve(Function<Credentials, @Nullable Peer> authenticator) throws IOException {
        try (socket;
                Arena arena = Arena.ofConfined()) {
            socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            ByteBuffer hello = arena.allocate(ReadProtocol.HELLO_BYTES).asByteBuffer();
            ByteBuffer request = arena.allocate(ReadProtocol.REQUEST_BYTES).asByteBuffer();
            ByteBuffer answer = arena.allocate(ReadProtocol.ANSWER_BYTES).asByteBuffer();
            boolean greeted = fill(hello) && hello.getInt() == ReadProtocol.MAGIC;
            Peer puller = greeted ? authenticator.apply(Credentials.readFrom(hello)) : null;
            if (puller == null) {
                throw new ProtocolException(socket.getRemoteAddress() + " is not a known peer");
            }
            peer = puller;
            // After a refusal it goes on reading, since closing with requests unread would reset the connection and
            // could destroy answers that are still on their way.
            boolean refused = false;
            while (fill(request) && !puller.isDropped()) {
                refused = refused || !answer(request.getLong(), request.getInt(), request.getInt(), answer.clear());
            }
        }
    }

    private boolean answer(long address, int key, int length, ByteBuffer answer) throws IOException {
        lastProgress = System.nanoTime();
        Region region = length <= Fabric.MAX_READ_BYTES ? regions.find(key, address, length) : null;
        sending = region;
        try {
            if (region == null || regions.find(key, address, length) == null) {
                write(answer.putInt(0, ReadProtocol.REFUSED));
                return false;
            }
            ByteBuffer data =
                    region.memory().asSlice(address - region.address(), length).asByteBuffer();
            write(answer.putInt(0, ReadProtocol.GRANTED), data);
            return true;
        } finally {
            lastProgress = System.nanoTime();
            sending = null;
        }
    }

    private void write(ByteBuffer... parts) throws IOException {
        while (parts[parts.length - 1].hasRemaining()) {
            socket.write(parts);
        }
    }

    private boolean fill(ByteBuffer buffer) throws IOException {
        for (buffer.clear(); buffer.hasRemaining(); ) {
            if (socket.read(buffer) < 0) {
                return false;
            }
        }
        buffer.flip();
        return true;
    }
}
