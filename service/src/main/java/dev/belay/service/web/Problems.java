package dev.belay.service.web;

import dev.belay.service.checkpoint.JobNames;
import dev.belay.service.config.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Refusals, which reach the caller as problem details with the sentence as their {@code detail}. */
public final class Problems {
    private Problems() {}

    public static ResponseStatusException badField(String field, String rule) {
        ResponseStatusException problem =
                new ResponseStatusException(HttpStatus.BAD_REQUEST, "'" + field + "' " + rule);
        problem.getBody().setProperty("field", field);
        return problem;
    }

    public static ResponseStatusException notFound(String sentence) {
        return new ResponseStatusException(HttpStatus.NOT_FOUND, sentence);
    }

    public static ResponseStatusException forbidden(String sentence) {
        return new ResponseStatusException(HttpStatus.FORBIDDEN, sentence);
    }

    public static ResponseStatusException tooLarge(int limit) {
        return new ResponseStatusException(
                HttpStatus.CONTENT_TOO_LARGE, "a body may have " + (limit >> 10) + " KiB at most");
    }

    public static ResponseStatusException conflict(String sentence) {
        return new ResponseStatusException(HttpStatus.CONFLICT, sentence);
    }

    public static ResponseStatusException unavailable(String sentence) {
        return new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, sentence);
    }

    public static <T> T required(String field, @Nullable T value) {
        if (value == null) {
            throw badField(field, "is required");
        }
        return value;
    }

    /** Returns the name, or refuses it with the rule. */
    public static String validName(String field, String name) {
        try {
            return JobNames.require("name", name);
        } catch (IllegalArgumentException e) {
            throw badField(field, "is wrong: " + e.getMessage());
        }
    }

    public static Duration duration(String field, String text, Duration least, Duration most) {
        Duration value;
        try {
            value = Durations.parse(text);
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw badField(field, "must be a duration with its unit, such as 500ms, 30s or 1h30m");
        }
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw badField(field, "must be from " + Durations.format(least) + " to " + Durations.format(most));
        }
        return value;
    }

    /** One of the choices by its name, in any case. */
    public static <T extends Enum<T>> T choice(String field, String text, List<T> choices) {
        return choices.stream()
                .filter(choice -> word(choice).equalsIgnoreCase(text.strip()))
                .findFirst()
                .orElseThrow(() -> badField(
                        field,
                        choices.stream().map(Problems::word).collect(Collectors.joining(" or ", "must be ", ""))));
    }

    private static String word(Enum<?> choice) {
        return choice.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
