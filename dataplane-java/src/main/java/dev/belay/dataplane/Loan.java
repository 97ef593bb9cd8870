package dev.belay.dataplane;

import dev.belay.dataplane.fabric.Region;

/** A chunk that stays where it is, at the start of its region, until the loan is closed. */
public interface Loan {
    Region region();

    int length();

    /** Called once, on a worker thread, when the read is over or the peer can no longer read. */
    void close();
}
