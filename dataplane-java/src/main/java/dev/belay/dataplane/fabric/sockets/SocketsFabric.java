package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.fabric.core.AbstractFabric;
import dev.belay.dataplane.fabric.core.FabricAddress;
import dev.belay.dataplane.fabric.core.ReadConnection;
import dev.belay.dataplane.fabric.core.Reader;
import dev.belay.dataplane.fabric.core.Resources;
import dev.belay.dataplane.sys.UdpSocket;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A fabric of one UDP socket and one TCP listener for each rail. */
final class SocketsFabric extends AbstractFabric<SocketsPeer> {
    private static final Logger log = LoggerFactory.getLogger(SocketsFabric.class);

    /** Holds a full send window of the largest datagrams. */
    private static final int SOCKET_BUFFER_BYTES = 4 << 20;

    /** How soon datagrams that the kernel had no room for are offered again. */
    private static final long BACKLOG_RETRY_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private record Rail(
            RailAddress address, UdpSocket socket, @Nullable NetworkInterface link) {}

    private final Resources resources = new Resources();
    private final int datagramBytes;
    private final long stride;
    private final String reason;
    private final MemorySegment sendBuffers;
    private final ReadServer server;
    private final Rail[] rails;

    SocketsFabric(FabricConfig config, String reason) throws IOException {
        super(config);
        this.reason = reason;
        datagramBytes = config.datagramLimit();
        // An odd number of cache lines, so that the starts of small datagrams spread over all cache sets.
        stride = 64L * (Math.ceilDiv(datagramBytes, 64) | 1);
        rails = new Rail[config.bindAddresses().size()];
        sendBuffers = resources.add(Arena.ofShared()).allocate(stride * rails.length * UdpSocket.SEND_QUEUE, 64);
        server = resources.add(new ReadServer(config, this::authenticate));
        try {
            for (int rail = 0; rail < rails.length; rail++) {
                rails[rail] = openRail(config.bindAddresses().get(rail), config.port());
            }
        } catch (IOException e) {
            close();
            throw e;
        }
        int granted = rails[0].socket.receiveBufferBytes();
        if (granted < SOCKET_BUFFER_BYTES) {
            log.info(
                    "UDP receive buffers are held to {} bytes, so bursts will be lost and resent;"
                            + " sysctl -w net.core.rmem_max={} lifts that",
                    granted,
                    SOCKET_BUFFER_BYTES);
        }
        start();
    }

    private Rail openRail(InetAddress host, int port) throws IOException {
        var local = new InetSocketAddress(host, port);
        try {
            UdpSocket socket = resources.add(UdpSocket.bind(local, SOCKET_BUFFER_BYTES));
            watchRail(socket.descriptor(), 0);
            var address = new RailAddress(host, socket.localAddress().getPort(), server.listen(local));
            return new Rail(address, socket, NetworkInterface.getByInetAddress(host));
        } catch (IOException e) {
            throw new IOException(
                    "The sockets fabric cannot listen on %s port %d (%s); choose an address of this node and a free port"
                            .formatted(host.getHostAddress(), port, e.getMessage()),
                    e);
        }
    }

    @Override
    public String kind() {
        return "sockets";
    }

    @Override
    public String description() {
        return Arrays.stream(rails)
                .map(rail -> rail.address.host().getHostAddress())
                .collect(Collectors.joining(", ", "sockets on ", " (" + reason + ")"));
    }

    @Override
    public int rails() {
        return rails.length;
    }

    @Override
    public int datagramBytes() {
        return datagramBytes;
    }

    @Override
    protected List<String> railAddresses() {
        return Arrays.stream(rails).map(rail -> rail.address.toString()).toList();
    }

    @Override
    protected SocketsPeer newPeer(FabricAddress address, long key) throws IOException {
        List<RailAddress> remotes = new ArrayList<>();
        List<String> unrouted = new ArrayList<>();
        int bytes = Math.min(datagramBytes, address.datagramBytes());
        for (RailAddress announced : address.commonRails(rails.length, RailAddress.FIELDS, RailAddress::parse)) {
            Rail rail = rails[remotes.size()];
            remotes.add(announced.seenFrom(rail.address.host()));
            try {
                bytes = Math.min(
                        bytes, rail.socket.payloadBytesTo(remotes.getLast().udp()));
            } catch (IOException e) {
                // Should the route appear later with a smaller MTU, the kernel fragments.
                unrouted.add(e.getMessage());
            }
        }
        if (unrouted.size() == remotes.size()) {
            throw new IOException("No rail reaches " + address + ": " + String.join("; ", unrouted)
                    + ". Bind the fabric to an address on the cluster's network");
        }
        return new SocketsPeer(address.id(), key, remotes, Math.max(bytes, MIN_DATAGRAM_BYTES));
    }

    @Override
    protected Region newRegion(MemorySegment memory) {
        return server.regions.register(memory);
    }

    @Override
    public MemorySegment sendBuffers() {
        return sendBuffers;
    }

    @Override
    public long claim(int rail) {
        int place = rails[rail].socket.queued();
        return place == UdpSocket.SEND_QUEUE ? NO_BUFFER : stride * (rail * UdpSocket.SEND_QUEUE + place);
    }

    @Override
    public void send(PeerPath path, int rail, int length) {
        SocketsPeer peer = (SocketsPeer) path;
        long offset = checkSend(peer, rail, length);
        if (!peer.isDropped()) {
            rails[rail].socket.enqueue(peer.endpoints[rail], sendBuffers, offset, length);
        }
    }

    @Override
    protected int flushRails() {
        int work = 0;
        for (Rail rail : rails) {
            work += rail.socket.flush();
        }
        return work;
    }

    @Override
    protected int pollRails(FabricListener listener) {
        int work = 0;
        for (int rail = 0; rail < rails.length; rail++) {
            UdpSocket socket = rails[rail].socket;
            int filled = socket.receive();
            for (int buffer = 0; buffer < filled; buffer++) {
                deliver(rail, socket, buffer, listener);
            }
            work += filled;
        }
        return work;
    }

    private void deliver(int rail, UdpSocket socket, int buffer, FabricListener listener) {
        int each = socket.receivedDatagramBytes(buffer);
        long start = socket.receivedOffset(buffer);
        for (int done = 0, total = socket.receivedBytes(buffer); each > 0 && done < total; done += each) {
            int length = Math.min(each, total - done);
            if (length <= datagramBytes) {
                listener.onDatagram(rail, socket.receiveBuffers(), start + done, length);
            }
        }
    }

    @Override
    public void sleep(long timeoutNanos) {
        boolean wasFull = false;
        for (int rail = 0; rail < rails.length; rail++) {
            wasFull |= claim(rail) == NO_BUFFER;
        }
        flush();
        boolean backlog = false;
        for (Rail rail : rails) {
            backlog |= rail.socket.queued() > 0;
        }
        // If this flush freed buffers, the caller may have datagrams waiting for them.
        if (backlog || !wasFull) {
            await(backlog ? Math.min(timeoutNanos, BACKLOG_RETRY_NANOS) : timeoutNanos);
        }
    }

    @Override
    protected Reader newReader(ReadConnection connection) {
        SocketsPeer peer = (SocketsPeer) connection.peer();
        int rail = connection.rail();
        return new TcpReader(
                connection, rails[rail].address.host(), peer.addresses.get(rail).tcp(), credentialsFor(peer));
    }

    @Override
    protected boolean release(SocketsPeer peer) {
        return server.revoke(peer);
    }

    @Override
    protected void maintain(long now) {
        server.expire(now);
        for (int rail = 0; rail < rails.length; rail++) {
            setRailUp(rail, isUp(rails[rail].link));
        }
    }

    /** An address such as 127.0.0.2 belongs to no interface, and is always up. */
    private static boolean isUp(@Nullable NetworkInterface link) {
        try {
            return link == null || link.isUp();
        } catch (SocketException removed) {
            return false;
        }
    }

    @Override
    protected void closeRails() {
        resources.close();
    }
}
