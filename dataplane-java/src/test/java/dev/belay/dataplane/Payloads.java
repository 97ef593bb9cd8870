package dev.belay.dataplane;

import java.util.SplittableRandom;

/** Bytes that follow from a number, so that a receiver can check every one. */
final class Payloads {
    private Payloads() {}

    static byte[] of(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }
}
