package dev.belay.service.checkpoint;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.HexFormat;

/**
 * Names an epoch as its ranks know it, before the coordinator may have heard of it.
 *
 * @param incarnation the random id of the run
 * @param serial the epoch's number if the coordinator began it; minus the call count if the ranks did
 */
public record CutId(long incarnation, long serial) implements Origin {
    public static CutId ofCall(long incarnation, long call) {
        return new CutId(incarnation, -call);
    }

    public boolean byRanks() {
        return serial < 0;
    }

    @JsonCreator
    public static CutId parse(String text) {
        return new CutId(HexFormat.fromHexDigitsToLong(text, 0, 16), Long.parseLong(text, 17, text.length(), 10));
    }

    @JsonValue
    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(incarnation) + "_" + serial;
    }
}
