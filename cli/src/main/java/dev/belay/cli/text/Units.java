package dev.belay.cli.text;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Pattern;

/** Sizes and times, to and from text. Sizes are binary however they are spelt, as the server's are. */
public final class Units {
    private static final String PREFIXES = "KMGTP";
    private static final Pattern SIZE = Pattern.compile("(\\d{1,18}) ?(?:([KMGTP])I?)?B?");
    private static final Pattern TIME = Pattern.compile("(\\d{1,9})(ms|s|m|h)");

    private Units() {}

    public static String size(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = Math.min((63 - Long.numberOfLeadingZeros(bytes)) / 10, PREFIXES.length());
        return String.format(Locale.ROOT, "%.1f %siB", bytes / Math.pow(1024, power), PREFIXES.charAt(power - 1));
    }

    public static String time(Duration time) {
        if (time.toMillis() < 1000) {
            return time.toMillis() + " ms";
        }
        if (time.toMinutes() < 1) {
            return String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1e3);
        }
        if (time.toHours() < 1) {
            return time.toMinutes() + " min " + time.toSecondsPart() + " s";
        }
        return time.toDays() < 1
                ? time.toHours() + " h " + time.toMinutesPart() + " min"
                : time.toDays() + " d " + time.toHoursPart() + " h";
    }

    public static String millis(long millis) {
        return time(Duration.ofMillis(millis));
    }

    /** The time since a reading of {@link System#nanoTime}. */
    public static String since(long nanoTime) {
        return time(Duration.ofNanos(System.nanoTime() - nanoTime));
    }

    public static String ago(Instant then) {
        Duration age = Duration.between(then, Instant.now());
        return age.toMillis() < 1000 ? "just now" : time(age) + " ago";
    }

    public static long parseSize(String text) {
        var size = SIZE.matcher(text.toUpperCase(Locale.ROOT));
        if (size.matches()) {
            long number = Long.parseLong(size.group(1));
            int shift = size.group(2) == null ? 0 : 10 * (PREFIXES.indexOf(size.group(2)) + 1);
            if (shift < Long.numberOfLeadingZeros(number)) {
                return number << shift;
            }
        }
        throw new IllegalArgumentException("'" + text + "' is not a size such as 512MiB or 2G");
    }

    public static Duration parseTime(String text) {
        var time = TIME.matcher(text);
        if (!time.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not a time such as 500ms, 30s, 10m or 2h");
        }
        return Duration.of(
                Long.parseLong(time.group(1)),
                switch (time.group(2)) {
                    case "ms" -> ChronoUnit.MILLIS;
                    case "s" -> ChronoUnit.SECONDS;
                    case "m" -> ChronoUnit.MINUTES;
                    default -> ChronoUnit.HOURS;
                });
    }
}
