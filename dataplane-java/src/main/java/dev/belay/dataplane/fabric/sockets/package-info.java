/** The fabric for clusters without RDMA: datagrams over batched UDP, and reads over TCP from region to region. */
@NullMarked
package dev.belay.dataplane.fabric.sockets;

import org.jspecify.annotations.NullMarked;
