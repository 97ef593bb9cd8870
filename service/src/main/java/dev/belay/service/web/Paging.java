package dev.belay.service.web;

import io.swagger.v3.oas.annotations.Parameter;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.web.servlet.support.ServletUriComponentsBuilder;

/** Which part of a listing is asked for. A page goes on after a key, so it skips and repeats nothing as others come and go. */
public record Paging(
        @Parameter(description = "The last name or number of the page before; the Link header has it") @Nullable
        String after,

        @Parameter(description = "From 1 to 1000; 200 by default") @Nullable
        String limit) {
    private static final int DEFAULT_LIMIT = 200;
    private static final int MAX_LIMIT = 1000;

    /** Sorts before every name if this is the first page. */
    public String afterName() {
        return Objects.requireNonNullElse(after, "");
    }

    /** For a listing by falling numbers. */
    public long afterNumber() {
        return after == null ? Long.MAX_VALUE : number("after", after, Long.MAX_VALUE);
    }

    /** Takes one more than the page has, which shows that there is a next. */
    public <T> List<T> take(Stream<T> inOrder) {
        return inOrder.limit(size() + 1L).toList();
    }

    /** Answers with what was taken, and a link to the next page if there is one. */
    public <T> ResponseEntity<List<T>> answer(List<T> taken, Function<T, Object> key) {
        if (taken.size() <= size()) {
            return ResponseEntity.ok(taken);
        }
        List<T> page = taken.subList(0, size());
        String next =
                ServletUriComponentsBuilder.fromCurrentRequestUri().build().getPath() + "?limit=" + size() + "&after="
                        + key.apply(page.getLast());
        return ResponseEntity.ok()
                .header(HttpHeaders.LINK, "<" + next + ">; rel=\"next\"")
                .body(page);
    }

    private int size() {
        return limit == null ? DEFAULT_LIMIT : (int) number("limit", limit, MAX_LIMIT);
    }

    private static long number(String field, String text, long most) {
        long value = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : 0;
        if (value < 1 || value > most) {
            throw Problems.badField(
                    field, "must be a whole number from 1" + (most == Long.MAX_VALUE ? "" : " to " + most));
        }
        return value;
    }
}
