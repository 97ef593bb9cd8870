package dev.belay.service.agent.rank;

/** The answer to a call. With an error the text is its sentence; otherwise it is a notice for the rank's log. */
public record Result(Code code, long value, String text) {
    public static final Result OK = of(Code.OK);

    /** As in {@code belay.h}. */
    public enum Code {
        OK(0),
        FRESH(1),
        STOP(2),
        RESTART(3),
        INTERRUPTED(4),
        TIMEOUT(5),
        DUE(6),
        INVALID(-1),
        UNREACHABLE(-2),
        REFUSED(-3),
        MISMATCH(-4),
        LOST(-5),
        FAILED(-6),
        ENDED(-7),
        SYSTEM(-9),
        NOT_FOUND(-10);

        final int number;

        Code(int number) {
            this.number = number;
        }
    }

    public static Result of(Code code) {
        return new Result(code, 0, "");
    }

    public static Result error(Code code, String sentence) {
        return new Result(code, 0, sentence);
    }
}
