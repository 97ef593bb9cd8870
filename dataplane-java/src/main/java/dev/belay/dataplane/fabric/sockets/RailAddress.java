package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.core.FabricAddress;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Where one rail takes datagrams and read connections. */
record RailAddress(InetAddress host, int udpPort, int tcpPort) {
    static final int FIELDS = 3;

    static RailAddress parse(String[] fields) {
        return new RailAddress(
                InetAddress.ofLiteral(fields[0]),
                FabricAddress.field(fields[1], 1, 65_535),
                FabricAddress.field(fields[2], 1, 65_535));
    }

    /** A link-local address means something only with the interface of the local rail. */
    RailAddress seenFrom(InetAddress local) {
        return host.isLinkLocalAddress() && host instanceof Inet6Address && local instanceof Inet6Address link
                ? new RailAddress(InetAddress.ofLiteral(literal() + "%" + link.getScopeId()), udpPort, tcpPort)
                : this;
    }

    InetSocketAddress udp() {
        return new InetSocketAddress(host, udpPort);
    }

    InetSocketAddress tcp() {
        return new InetSocketAddress(host, tcpPort);
    }

    private String literal() {
        return host.getHostAddress().replaceFirst("%.*", "");
    }

    @Override
    public String toString() {
        return literal() + "+" + udpPort + "+" + tcpPort;
    }
}
