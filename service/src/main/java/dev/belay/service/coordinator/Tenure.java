package dev.belay.service.coordinator;

import java.io.Closeable;
import java.io.IOException;

/**
 * This start of the coordinator.
 *
 * @param term higher than that of any earlier start on the same catalog
 * @param storeId what the marker of the cluster's store says
 * @param recovering the catalog is new but the store is not, so agents may know things that the catalog does not
 * @param claim keeps other coordinators off the store
 */
public record Tenure(long term, String storeId, boolean recovering, Closeable claim) implements AutoCloseable {
    @Override
    public void close() throws IOException {
        claim.close();
    }
}
