package dev.belay.service.agent.checkup;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/** One line of a checkup. A problem says how to cure it. */
public record Finding(
        String check,
        Verdict verdict,
        String found,
        @Nullable String cure) {
    public enum Verdict {
        @JsonProperty("ok")
        OK,
        @JsonProperty("note")
        NOTE,
        @JsonProperty("problem")
        PROBLEM
    }

    static Finding ok(String check, String found) {
        return new Finding(check, Verdict.OK, found, null);
    }

    static Finding note(String check, String found, @Nullable String cure) {
        return new Finding(check, Verdict.NOTE, found, cure);
    }

    static Finding problem(String check, String found, String cure) {
        return new Finding(check, Verdict.PROBLEM, found, cure);
    }
}
