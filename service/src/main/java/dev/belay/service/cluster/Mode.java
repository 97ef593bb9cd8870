package dev.belay.service.cluster;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Where a job's cut falls. */
public enum Mode {
    /** At one agreed step, for ranks that also talk past Belay, as with MPI. */
    @JsonProperty("lockstep")
    LOCKSTEP,
    /** At each rank's next safe point, for ranks that talk only over VCs. */
    @JsonProperty("free")
    FREE
}
