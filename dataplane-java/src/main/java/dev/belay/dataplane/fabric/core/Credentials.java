package dev.belay.dataplane.fabric.core;

import java.nio.ByteBuffer;

/** What a fabric shows to a peer before any read: who it is, and that it knows both keys. */
public record Credentials(long senderId, long senderKey, long receiverKey) {
    public static final int BYTES = 3 * Long.BYTES;

    public static Credentials readFrom(ByteBuffer buffer) {
        return new Credentials(buffer.getLong(), buffer.getLong(), buffer.getLong());
    }

    public ByteBuffer writeTo(ByteBuffer buffer) {
        return buffer.putLong(senderId).putLong(senderKey).putLong(receiverKey);
    }

    /** Leaves out the keys, so that they cannot reach a log. */
    @Override
    public String toString() {
        return "fabric " + Long.toHexString(senderId);
    }
}
