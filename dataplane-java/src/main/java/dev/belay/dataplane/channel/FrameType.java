package dev.belay.dataplane.channel;

import dev.belay.dataplane.fabric.Fabric;
import org.jspecify.annotations.Nullable;

/** What a frame says, and how many 64-bit fields it has. The id in its header names the pull or VC. */
public enum FrameType {
    /** Puller to holder: job, high and low of the chunk's key. */
    PULL(1, 3),
    /** Holder to puller: an offer. */
    OFFER(2, FrameType.OFFER_FIELDS),
    /** Holder to puller: 0 if it lacks the chunk, 1 if it has too many on loan. */
    LACK(3, 1),
    /** Puller to holder: no read is in flight, and none will follow. */
    DONE(4, 0),

    /** Sender to receiver: incarnation, sending rank, receiving rank, ring size, stream position. */
    CONNECT(16, 5),
    /** Sender to receiver: the next bytes of the stream. */
    DATA(17, 0),
    /** Sender to receiver: cut, stream position, lane position. */
    MARKER(18, 3),
    /** Sender to receiver: a cut that is over. */
    RELEASE(19, 1),
    /** Sender to receiver: an offer of large messages, then their lane position. */
    LANE_OFFER(20, FrameType.OFFER_FIELDS + 1),
    /** Sender to receiver: why nothing more will come. */
    CLOSE(21, 1),

    /** Receiver to sender: a cut, or 0 for the pause in which a VC begins. */
    UNPAUSE(32, 1),
    /** Receiver to sender: the rank has no port here yet. */
    REFUSE(33, 0),
    /** Receiver to sender: the stream position up to which the ring is free. */
    CREDIT(34, 1),
    /** Receiver to sender: the lane offer has been read. */
    LANE_DONE(35, 0),
    /** Receiver to sender: why nothing more will be taken. */
    RESET(36, 1),
    /** Receiver to sender: a RESET from a rank that has left, and from which nothing more will come either. */
    LEFT(37, 1);

    /** Address, length, and the keys of all rails in pairs. */
    public static final int OFFER_FIELDS = 2 + Fabric.MAX_RAILS / 2;

    private static final @Nullable FrameType[] BY_CODE = new FrameType[256];

    static {
        for (FrameType type : values()) {
            BY_CODE[type.code] = type;
        }
    }

    final int code;
    final int bodyBytes;

    FrameType(int code, int fields) {
        this.code = code;
        this.bodyBytes = fields * Long.BYTES;
    }

    static @Nullable FrameType of(int code) {
        return BY_CODE[code];
    }
}
