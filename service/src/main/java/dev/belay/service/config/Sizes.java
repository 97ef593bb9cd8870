package dev.belay.service.config;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes as people write them. Units are powers of 1024, however they are spelt: 8G, 8GB, 8Gi, 8 GiB. */
public final class Sizes {
    private static final Pattern SIZE = Pattern.compile("(?i)\\s*([0-9]{1,13}(?:\\.[0-9]+)?)\\s*(?:([kmgt])i?)?b?\\s*");

    private Sizes() {}

    public static long parse(String what, String text) {
        Matcher parts = SIZE.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(what + " must be a size such as 512M or 8G, not '" + text + "'");
        }
        int power =
                parts.group(2) == null ? 0 : 1 + "kmgt".indexOf(parts.group(2).toLowerCase(Locale.ROOT));
        return (long) Math.scalb(Double.parseDouble(parts.group(1)), 10 * power);
    }
}
