package dev.belay.dataplane.fabric.verbs;

/**
 * The id of a work request. It is all that a failed completion is sure to carry, so it says what the work was; and its
 * generation tells the work of a queue pair that has since been reset or destroyed.
 *
 * <pre>
 * | 63 kind 62 | 61 generation 32 | 31 index 0 |
 * </pre>
 */
final class WorkId {
    static final int RECEIVE = 0;
    static final int SEND = 1;
    static final int READ = 2;
    static final int PROBE = 3;

    private static final int GENERATION_MASK = (1 << 30) - 1;

    private WorkId() {}

    static long of(int kind, int generation, int index) {
        return (long) kind << 62 | (long) (generation & GENERATION_MASK) << 32 | Integer.toUnsignedLong(index);
    }

    static int kind(long id) {
        return (int) (id >>> 62);
    }

    static boolean isOf(long id, int generation) {
        return (((int) (id >>> 32) ^ generation) & GENERATION_MASK) == 0;
    }

    static int index(long id) {
        return (int) id;
    }
}
