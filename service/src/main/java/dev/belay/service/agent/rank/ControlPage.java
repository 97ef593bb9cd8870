package dev.belay.service.agent.rank;

import dev.belay.dataplane.sys.SharedMemory;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/** The page that a safe point reads and writes; libbelay's {@code struct control} is the other side. */
public final class ControlPage implements AutoCloseable {
    /** Every safe point asks the agent. */
    public static final long ALWAYS = Long.MIN_VALUE;

    public static final long NEVER = Long.MAX_VALUE;
    public static final long NO_STEP = -1;

    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();
    private static final long STEP = 0;
    private static final long CALLS = 8;
    private static final long HOLD_AT = 64;

    private final SharedMemory page;

    public ControlPage() throws IOException {
        page = SharedMemory.create("belay-control", 4096);
        reset();
    }

    public void reset() {
        WORD.setVolatile(page.segment(), STEP, NO_STEP);
        holdAt(ALWAYS);
    }

    public void holdAt(long step) {
        WORD.setVolatile(page.segment(), HOLD_AT, step);
    }

    /**
     * Makes the next safe point hold, and returns the last one's step. The rank stores its step and then reads the
     * hold, so it cannot pass a later step unseen.
     */
    public long arm() {
        holdAt(ALWAYS);
        return Math.clamp((long) WORD.getVolatile(page.segment(), STEP), NO_STEP, Long.MAX_VALUE - 1);
    }

    /** How often the process has called {@code belay_checkpoint} since its restore. It says so before each call. */
    public long calls() {
        return Math.clamp((long) WORD.getVolatile(page.segment(), CALLS), 0, 1L << 56);
    }

    int descriptor() {
        return page.descriptor();
    }

    @Override
    public void close() {
        page.close();
    }
}
