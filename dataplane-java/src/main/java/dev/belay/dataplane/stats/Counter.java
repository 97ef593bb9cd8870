package dev.belay.dataplane.stats;

import java.util.Locale;

/** Totals since the data plane started. */
public enum Counter {
    DATAGRAMS_SENT("Datagrams sent, with retransmits and acknowledgements"),
    DATAGRAMS_RECEIVED("Datagrams accepted from peers"),
    ACKS_SENT("Acknowledgements that found no data to ride on"),
    RETRANSMITS("Datagrams sent again, for any cause"),
    FAST_RETRANSMITS("Datagrams sent again because later ones arrived"),
    TAIL_PROBES("Datagrams sent again after a first timeout"),
    TIMEOUTS("Datagrams sent again after further timeouts"),
    DUPLICATES("Datagrams that had arrived before"),
    DROPPED_MALFORMED("Datagrams and frames dropped as truncated, damaged or impossible"),
    DROPPED_FOREIGN("Datagrams dropped for lack of this agent's key or a known peer's"),
    DROPPED_STALE("Datagrams and frames dropped because their session, VC or pull is over"),
    DROPPED_OVERFLOW("Datagrams dropped because they came early and the receive window had no room"),
    RING_FAULTS("Impossible values found in memory that a rank writes"),
    MESSAGE_BYTES_SENT("Bytes that VCs sent, with record headers"),
    MESSAGE_BYTES_RECEIVED("Bytes that VCs received, with record headers"),
    RENDEZVOUS("Batches of large messages offered for reading"),
    READS("One-sided reads completed"),
    READ_BYTES("Bytes that one-sided reads brought"),
    READ_FAILURES("One-sided reads that failed, whether or not a retry succeeded"),
    PULLS_FAILED("Pulls of a chunk that failed"),
    RAILS_DROPPED("Times that a rail to a peer was given up"),
    RAILS_RESTORED("Times that a rail to a peer was taken back"),
    SESSIONS_LOST("Times that a peer fell silent, left, restarted or started over"),
    VC_ERRORS("VCs put in error by a fault");

    private final String help;

    Counter(String help) {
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
