package dev.belay.dataplane.verbs;

/**
 * The way from a local port to a remote one.
 *
 * @param global whether packets carry the GIDs and the traffic class, as they must on RoCE and between subnets
 */
public record Route(
        int port, int lid, int serviceLevel, boolean global, int sourceGidIndex, Gid gid, int trafficClass) {

    long[] toArray() {
        return new long[] {
            port, lid, serviceLevel, global ? 1 : 0, sourceGidIndex, gid.prefix(), gid.interfaceId(), trafficClass
        };
    }
}
