package dev.belay.cli.api;

import org.jspecify.annotations.Nullable;

/** One line of a checkup. The verdict is {@code ok}, {@code note} or {@code problem}. */
public record Finding(
        String check,
        String verdict,
        String found,
        @Nullable String cure) {
    public boolean problem() {
        return verdict.equals("problem");
    }
}
