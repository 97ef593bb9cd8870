package dev.belay.dataplane.stats;

import java.util.Locale;

/** The windows and queues. */
public enum Gauge {
    SEND_WINDOW("Datagrams from the oldest unacknowledged one to the newest"),
    EXTENSION_WINDOW("VCs and transfers that wait for room in the send window"),
    EXTENSION_SEND_QUEUE("Datagrams that wait for a work request on their rail"),
    UNACKED_QUEUE("Datagrams kept until they are acknowledged"),
    RECEIVE_WINDOW("Datagrams held until earlier ones arrive"),
    ARRIVING_LIST("Peers with something to deliver or acknowledge"),
    PAUSED_QUEUE("Bytes that wait in paused VCs"),
    PULLS("Chunks being pulled"),
    LOANS("Chunks lent to peers"),
    READ_QUEUE("One-sided reads that wait or are in flight");

    private final String help;

    Gauge(String help) {
        this.help = help;
    }

    /** In lower case, for a meter or a JSON field. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String help() {
        return help;
    }
}
