package dev.belay.dataplane.fabric;

/** How a read ended. After a failure, the destination holds any mix of old and new bytes. */
public enum ReadStatus {
    OK,
    /** The peer has no region with that key and range. Trying again will not help. */
    REFUSED,
    /**
     * The connection broke, timed out or could not be made: the peer is gone, the rail is cut, or the peer does not
     * know this agent or its key. The next read makes a new connection.
     */
    UNREACHABLE,
    /** An earlier read on the connection failed, or the path was dropped. It says nothing about this read. */
    ABORTED
}
