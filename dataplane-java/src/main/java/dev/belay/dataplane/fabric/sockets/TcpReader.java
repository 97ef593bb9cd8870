package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.fabric.core.ReadConnection;
import dev.belay.dataplane.fabric.core.Reader;
import dev.belay.dataplane.fabric.core.Resources;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The puller's end of a TCP connection. Its own thread copies, so datagrams never wait behind bulk data. */
final class TcpReader implements Reader {
    private final ReadConnection connection;
    private final InetAddress local;
    private final InetSocketAddress remote;
    private final Credentials credentials;
    private volatile @Nullable SocketChannel channel;
    private long pushed;

    TcpReader(ReadConnection connection, InetAddress local, InetSocketAddress remote, Credentials credentials) {
        this.connection = connection;
        this.local = local;
        this.remote = remote;
        this.credentials = credentials;
        pushed = connection.completed();
    }

    @Override
    public void run() throws IOException {
        try (SocketChannel socket = SocketChannel.open();
                Arena arena = Arena.ofConfined()) {
            // Published before the check, so that an interrupt either finds the socket or is seen here.
            channel = socket;
            if (!connection.hasFailed()) {
                socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
                socket.bind(new InetSocketAddress(local, 0)).connect(remote);
                pull(socket, arena);
            }
        }
    }

    private void pull(SocketChannel socket, Arena arena) throws IOException {
        int mostBytes = ReadProtocol.HELLO_BYTES + ReadConnection.DEPTH * ReadProtocol.REQUEST_BYTES;
        ByteBuffer requests = arena.allocate(mostBytes).asByteBuffer();
        ByteBuffer answer = arena.allocate(ReadProtocol.ANSWER_BYTES).asByteBuffer();
        credentials.writeTo(requests.putInt(ReadProtocol.MAGIC));
        long requested = connection.completed();
        while (!connection.hasFailed()) {
            for (long end = connection.submitted(); requested < end; requested++) {
                ReadConnection.Read read = connection.read(requested);
                requests.putLong(read.sourceAddress).putInt(read.sourceKey).putInt(read.length);
            }
            for (requests.flip(); requests.hasRemaining(); ) {
                socket.write(requests);
            }
            requests.clear();
            if (connection.completed() == requested) {
                LockSupport.park(this);
            } else {
                receive(socket, answer.clear(), connection.read(connection.completed()));
            }
        }
    }

    private void receive(SocketChannel socket, ByteBuffer answer, ReadConnection.Read read) throws IOException {
        ByteBuffer data = read.destination()
                .memory()
                .asSlice(read.destinationOffset, read.length)
                .asByteBuffer();
        ByteBuffer[] both = {answer, data};
        while (data.hasRemaining()) {
            if (socket.read(both) < 0) {
                throw new EOFException(remote + " closed the connection");
            }
            int verdict = answer.hasRemaining() ? ReadProtocol.GRANTED : answer.getInt(0);
            if (verdict == ReadProtocol.REFUSED) {
                connection.fail(ReadStatus.REFUSED);
                return;
            } else if (verdict != ReadProtocol.GRANTED) {
                throw new ProtocolException(remote + " does not speak Belay's read protocol");
            }
        }
        connection.complete();
    }

    @Override
    public int push() {
        int fresh = (int) (connection.submitted() - pushed);
        if (fresh > 0) {
            pushed += fresh;
            connection.unpark();
        }
        return fresh;
    }

    @Override
    public void interrupt() {
        SocketChannel socket = channel;
        if (socket != null) {
            Resources.closeOrLog(socket);
        }
    }

    /** Only {@link #run} writes to destinations, and it has closed the socket. */
    @Override
    public void close() {}
}
