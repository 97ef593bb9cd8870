package dev.belay.dataplane;

import dev.belay.dataplane.reliability.RoundTrip;
import dev.belay.dataplane.reliability.Sequence;
import java.time.Duration;
import java.util.Objects;

/**
 * The data plane's bounds and waits.
 *
 * @param sendWindow datagrams outstanding to one peer
 * @param packets datagrams kept for all peers together, for sending and again for reordering
 * @param ringBytes the ring at each end of a VC, and so its credit; a power of two, and the same on all nodes
 * @param recordedBytes the most that may be in flight to one rank across one cut
 * @param minTimeout the least wait before a datagram is sent again for lack of any answer
 * @param maxTimeout the cap on that wait as it backs off
 * @param peerTimeout how long a peer may acknowledge nothing before its VCs and pulls fail
 * @param pullTimeout how long a pull waits for the holder's offer
 * @param linger how long a closed port goes on delivering what its rank sent
 * @param spin how long the thread polls after its last work before it sleeps
 */
public record Tuning(
        int sendWindow,
        int packets,
        int ringBytes,
        long recordedBytes,
        Duration minTimeout,
        Duration maxTimeout,
        Duration peerTimeout,
        Duration pullTimeout,
        Duration linger,
        Duration spin) {

    public static final Tuning DEFAULTS = new Tuning(
            Sequence.SPAN,
            4096,
            1 << 20,
            4L << 30,
            Duration.ofMillis(1),
            Duration.ofMillis(500),
            Duration.ofSeconds(30),
            Duration.ofSeconds(60),
            Duration.ofSeconds(30),
            Duration.ofNanos(100_000));

    private static final Duration LONGEST = Duration.ofDays(1);

    /** A zero number or a missing duration takes its default, so that a configuration names only what it changes. */
    public Tuning {
        if (DEFAULTS != null) {
            sendWindow = sendWindow == 0 ? DEFAULTS.sendWindow : sendWindow;
            packets = packets == 0 ? DEFAULTS.packets : packets;
            ringBytes = ringBytes == 0 ? DEFAULTS.ringBytes : ringBytes;
            recordedBytes = recordedBytes == 0 ? DEFAULTS.recordedBytes : recordedBytes;
            minTimeout = Objects.requireNonNullElse(minTimeout, DEFAULTS.minTimeout);
            maxTimeout = Objects.requireNonNullElse(maxTimeout, DEFAULTS.maxTimeout);
            peerTimeout = Objects.requireNonNullElse(peerTimeout, DEFAULTS.peerTimeout);
            pullTimeout = Objects.requireNonNullElse(pullTimeout, DEFAULTS.pullTimeout);
            linger = Objects.requireNonNullElse(linger, DEFAULTS.linger);
            spin = Objects.requireNonNullElse(spin, DEFAULTS.spin);
            require("sendWindow", sendWindow, 1, Sequence.SPAN);
            require("packets", packets, 1, 1 << 20);
            require("ringBytes", ringBytes, 4 << 10, 16 << 20);
            if (Integer.bitCount(ringBytes) != 1) {
                throw new IllegalArgumentException(
                        "The data plane's ringBytes must be a power of two, not " + ringBytes);
            }
            require("recordedBytes", recordedBytes, 1L, 1L << 39);
            require("minTimeout", minTimeout, Duration.ofNanos(RoundTrip.ACK_DELAY), Duration.ofSeconds(10));
            require("maxTimeout", maxTimeout, minTimeout, Duration.ofSeconds(10));
            require("peerTimeout", peerTimeout, maxTimeout, LONGEST);
            require("pullTimeout", pullTimeout, maxTimeout, LONGEST);
            require("linger", linger, Duration.ZERO, LONGEST);
            require("spin", spin, Duration.ZERO, LONGEST);
        }
    }

    public Tuning withWindows(int sendWindow, int packets, int ringBytes, long recordedBytes) {
        return new Tuning(
                sendWindow,
                packets,
                ringBytes,
                recordedBytes,
                minTimeout,
                maxTimeout,
                peerTimeout,
                pullTimeout,
                linger,
                spin);
    }

    public Tuning withTimeouts(Duration maxTimeout, Duration peerTimeout, Duration pullTimeout) {
        return new Tuning(
                sendWindow,
                packets,
                ringBytes,
                recordedBytes,
                minTimeout,
                maxTimeout,
                peerTimeout,
                pullTimeout,
                linger,
                spin);
    }

    private static <T extends Comparable<T>> void require(String name, T value, T least, T most) {
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new IllegalArgumentException(
                    "The data plane's %s must be from %s to %s, not %s".formatted(name, least, most, value));
        }
    }
}
