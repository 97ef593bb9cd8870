package dev.belay.service.cluster;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Bearer tokens are random, so a plain hash is enough to store and compare them by. */
public final class Tokens {
    private Tokens() {}

    public static String generate() {
        byte[] random = new byte[24];
        new SecureRandom().nextBytes(random);
        return "belay_" + HexFormat.of().formatHex(random);
    }

    /** White space and a byte-order mark around a token come from the file it was kept in, and do not count. */
    public static String clean(String token) {
        return token.replace("\uFEFF", "").strip();
    }

    public static String hash(String token) {
        try {
            byte[] bytes = clean(token).getBytes(StandardCharsets.UTF_8);
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java runtime has SHA-256", e);
        }
    }
}
