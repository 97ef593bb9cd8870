package dev.belay.service.coordinator;

/**
 * This start of the coordinator.
 *
 * @param term higher than that of any earlier start on the same catalog
 * @param storeId what the marker of the cluster's store says
 * @param recovering the catalog is new but the store is not, so agents may know things that the catalog does not
 */
public record Tenure(long term, String storeId, boolean recovering) {}
