package dev.belay.dataplane.vc;

/** As the sender sees it. A connected VC may also be paused. */
public enum VcState {
    DISCONNECTED,
    CONNECTED,
    ERROR
}
