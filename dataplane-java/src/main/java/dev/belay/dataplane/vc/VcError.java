package dev.belay.dataplane.vc;

import dev.belay.dataplane.channel.Link;
import java.util.Arrays;

/** Why a VC ended. The codes go over the wire, and to the rank, whose library has the words for them. */
enum VcError {
    PEER_SILENT(1),
    PEER_GONE(2),
    PEER_RESTARTED(3),
    /** The only one that is no fault. */
    RANK_LEFT(4),
    CORRUPT(5),
    READ_FAILED(6),
    RINGS_DIFFER(7);

    final int code;

    VcError(int code) {
        this.code = code;
    }

    static VcError of(long code) {
        return Arrays.stream(values())
                .filter(error -> error.code == code)
                .findAny()
                .orElse(CORRUPT);
    }

    static VcError of(Link.Loss loss) {
        return switch (loss) {
            case SILENT, UNREACHABLE, STARTED_OVER -> PEER_SILENT;
            case GONE -> PEER_GONE;
            case RESTARTED -> PEER_RESTARTED;
        };
    }
}
