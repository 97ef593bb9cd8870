package dev.belay.dataplane.channel;

/** Takes what links deliver, on the duty cycle. */
public interface LinkListener {
    /** The frame is valid only during the call. */
    void onFrame(Link link, Frame frame);

    /** The link is over, and frames in either direction may have been lost with it. */
    void onLost(Link link, Link.Loss loss);

    /** The peer of a lost link can no longer read this agent's memory. */
    void onFenced(Link link);
}
