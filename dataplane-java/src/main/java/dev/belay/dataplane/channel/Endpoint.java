package dev.belay.dataplane.channel;

import java.util.HexFormat;

/** How to reach one start of an agent. The key is a secret, so neither {@link #toString} nor an error shows it. */
public record Endpoint(long key, String address) {
    private static final int KEY_DIGITS = 16;

    public static Endpoint parse(String text) {
        if (text.indexOf('@') != KEY_DIGITS || !text.chars().limit(KEY_DIGITS).allMatch(HexFormat::isHexDigit)) {
            throw new IllegalArgumentException("an endpoint is 16 hexadecimal digits, '@' and an address");
        }
        return new Endpoint(HexFormat.fromHexDigitsToLong(text, 0, KEY_DIGITS), text.substring(KEY_DIGITS + 1));
    }

    public String text() {
        return HexFormat.of().toHexDigits(key) + "@" + address;
    }

    @Override
    public String toString() {
        return address;
    }
}
