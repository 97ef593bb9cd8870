package dev.belay.dataplane.fabric.core;

import java.io.IOException;

/** Carries out the reads of a {@link ReadConnection}, from its opening to its first failure. */
public interface Reader {
    /** On a thread of its own: connects, and does whatever blocks. It may return while the duty cycle carries on. */
    void run() throws IOException;

    /** On the duty cycle: starts the reads that were submitted since the last time, and returns how many. */
    int push();

    /** Makes {@link #run} return soon, even if it has not begun. */
    void interrupt();

    /** After {@link #run} and the last {@link #push}. When this returns, nothing writes to a destination any more. */
    void close();
}
