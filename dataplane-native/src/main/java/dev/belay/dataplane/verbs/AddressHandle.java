package dev.belay.dataplane.verbs;

import dev.belay.dataplane.sys.ErrnoException;
import java.io.IOException;

/** The destination of datagrams. It must outlive the completion of every send that names it. */
public final class AddressHandle extends Resource {
    private final Route route;

    /** On RoCE this looks up the neighbour, which can take seconds. */
    public AddressHandle(Device device, Route route) throws IOException {
        super("ibv_create_ah from " + device + " to " + route.gid(), Shim.createAh(device.domain, route.toArray()));
        this.route = route;
    }

    public Route route() {
        return route;
    }

    @Override
    void destroy() throws IOException {
        ErrnoException.check("ibv_destroy_ah", Shim.destroyAh(handle));
    }
}
