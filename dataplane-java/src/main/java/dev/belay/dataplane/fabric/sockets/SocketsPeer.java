package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.core.Peer;
import dev.belay.dataplane.sys.UdpSocket;
import java.util.List;

/** A peer's addresses, by rail. */
final class SocketsPeer extends Peer {
    final List<RailAddress> addresses;
    final UdpSocket.Endpoint[] endpoints;

    SocketsPeer(long id, long key, List<RailAddress> addresses, int datagramBytes) {
        super(id, key, addresses.size(), datagramBytes);
        this.addresses = addresses;
        endpoints = addresses.stream()
                .map(address -> UdpSocket.Endpoint.of(address.udp()))
                .toArray(UdpSocket.Endpoint[]::new);
    }
}
