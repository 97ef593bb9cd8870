package dev.belay.service.web;

import dev.belay.service.cluster.Grant;
import java.util.Optional;

/** The tokens that this process accepts. It may be asked from any thread. */
public interface Credentials {
    /** By the token's hash, so the time that it takes says nothing of the token. */
    Optional<Grant> find(String hash);
}
