package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.core.Credentials;

/**
 * Reads over TCP, in network byte order. The puller sends a hello and then requests, without waiting; the holder
 * answers the requests in order. It closes the connection on a wrong hello, and answers nothing after a refusal.
 *
 * <pre>
 * hello:   | 0 magic and version | 4 puller's id | 12 puller's key | 20 holder's key | 28
 * request: | 0 address | 8 region key | 12 length | 16
 * answer:  | 0 GRANTED or REFUSED | 4 zeros | 64 the bytes, if granted
 * </pre>
 */
final class ReadProtocol {
    static final int MAGIC = 0x424C_5901;
    static final int HELLO_BYTES = Integer.BYTES + Credentials.BYTES;
    static final int REQUEST_BYTES = 16;

    /** A cache line, so that the kernel's copies into and out of its socket buffers stay aligned. */
    static final int ANSWER_BYTES = 64;

    static final int GRANTED = 1;
    static final int REFUSED = 2;

    private ReadProtocol() {}
}
