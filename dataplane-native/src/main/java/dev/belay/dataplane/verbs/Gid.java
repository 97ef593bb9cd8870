package dev.belay.dataplane.verbs;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** A port's global address. On RoCE it is an IP address, with IPv4 in its IPv4-mapped form. */
public record Gid(long prefix, long interfaceId) {
    /** In the order of {@code enum ibv_gid_type}. */
    public enum Type {
        INFINIBAND,
        ROCE_V1,
        ROCE_V2
    }

    /** An entry of a port's GID table. */
    public record Entry(int index, Type type, Gid gid) {}

    public static Gid of(InetAddress address) {
        byte[] bytes = address.getAddress();
        ByteBuffer gid = ByteBuffer.allocate(16).putShort(10, (short) -1).put(16 - bytes.length, bytes);
        return new Gid(gid.getLong(0), gid.getLong(8));
    }

    public InetAddress toAddress() {
        try {
            return InetAddress.getByAddress(
                    ByteBuffer.allocate(16).putLong(prefix).putLong(interfaceId).array());
        } catch (UnknownHostException e) {
            throw new AssertionError("16 bytes are always an address", e);
        }
    }

    @Override
    public String toString() {
        return toAddress().getHostAddress();
    }
}
