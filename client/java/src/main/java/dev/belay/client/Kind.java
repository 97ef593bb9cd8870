package dev.belay.client;

/** What an object of a checkpoint is. */
public enum Kind {
    /** Protected memory. */
    REGION(1),
    /** Bytes that a rank wrote. */
    STREAM(3),
    /** A stream with a mode and a time. */
    FILE(4),
    /** It has a mode and a time, and no content. */
    FOLDER(5),
    /** A symbolic link, whose content is its target. */
    LINK(6);

    private static final Kind[] ALL = values();

    final int code;

    Kind(int code) {
        this.code = code;
    }

    /** The kind with this number in {@code belay.h}. */
    public static Kind of(int code) {
        for (Kind kind : ALL) {
            if (kind.code == code) {
                return kind;
            }
        }
        throw new IllegalArgumentException("There is no kind of object with the number " + code + ".");
    }
}
