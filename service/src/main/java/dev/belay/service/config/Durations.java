package dev.belay.service.config;

import java.time.Duration;
import java.util.Locale;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** Durations as people write them: {@code 30s}, {@code 1h30m}, or ISO 8601. */
public final class Durations {
    private Durations() {}

    /** A bare number is refused: nobody can tell seconds from milliseconds. */
    public static Duration parse(String text) {
        String clean = text.replace(" ", "");
        if (clean.equals("0")) {
            return Duration.ZERO;
        }
        if (clean.isEmpty() || Character.isDigit(clean.charAt(clean.length() - 1))) {
            throw new IllegalArgumentException("'" + text + "' has no unit");
        }
        return clean.toUpperCase(Locale.ROOT).startsWith("P")
                ? DurationFormatterUtils.parse(clean, DurationFormat.Style.ISO8601)
                : DurationFormatterUtils.parse(clean.toLowerCase(Locale.ROOT), DurationFormat.Style.COMPOSITE);
    }

    public static String format(Duration duration) {
        return duration.isZero() ? "0s" : DurationFormatterUtils.print(duration, DurationFormat.Style.COMPOSITE);
    }

    static void requireWithin(String name, Duration value, Duration least, Duration most) {
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new IllegalArgumentException(
                    name + " must be from " + format(least) + " to " + format(most) + ", not " + format(value));
        }
    }
}
