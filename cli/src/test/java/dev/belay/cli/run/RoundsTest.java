package dev.belay.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoundsTest {
    private final Rounds rounds = new Rounds(List.of(List.of("a", "b"), List.of("c")));

    /** A small letter is a write to that file, and a capital its close. */
    private void play(String events) {
        events.chars()
                .forEach(event -> rounds.on(
                        Character.toString(Character.toLowerCase(event)),
                        Character.isUpperCase(event) ? Rounds.Event.FINISHED : Rounds.Event.CHANGED));
    }

    @ParameterizedTest
    @CsvSource({
        "aAbB, ab",
        "abBA, ab",
        "AB, ab",
        "aA, ''",
        "aAbBa, ''",
        "aAbBaA, ''",
        "aAaAb, ''",
        "aAbBA, ''",
        "aAbBaAbB, ab",
        "aAbBcC, c",
        "aAbBcCc, ab",
        "cCaAbBaA, c",
        "aAbBxX, ab"
    })
    void aSetIsCompleteOnlyWithEveryMemberOfOneRound(String events, String members) {
        play(events);
        assertThat(rounds.newest(0).map(set -> String.join("", set.members())).orElse(""))
                .isEqualTo(members);
    }

    @Test
    void aCopyIsSpoiltByAnyWriteEvenIfTheSetIsCompleteAgain() {
        play("aAbB");
        Rounds.Complete first = rounds.newest(0).orElseThrow();
        assertThat(rounds.isUntouched(first)).isTrue();
        play("aAbB");
        assertThat(rounds.isUntouched(first)).isFalse();
        assertThat(rounds.newest(first.serial())).isPresent();
    }

    @Test
    void afterLostEventsTheEndOfOneRoundIsNotJoinedToTheStartOfTheNext() {
        play("bBaA");
        rounds.reset(true);
        play("aAbB");
        assertThat(rounds.newest(0)).isEmpty();
        play("aA");
        assertThat(rounds.newest(0)).isPresent();
    }
}
