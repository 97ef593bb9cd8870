package dev.belay.system.bench;

import dev.belay.dataplane.fabric.Fabric;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A way to configure Aeron. Each row runs the ones that have done best on it, and takes the best of those. */
record AeronSetup(String name, List<String> options) {
    private static final List<String> ALWAYS = List.of(
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "-XX:+UseSerialGC",
            "-Dagrona.disable.bounds.checks=true",
            "-Daeron.mtu.length=" + Fabric.MAX_DATAGRAM_BYTES,
            "-Daeron.socket.so_rcvbuf=4m",
            "-Daeron.socket.so_sndbuf=4m",
            "-Daeron.term.buffer.sparse.file=false",
            "-Daeron.pre.touch.mapped.memory=true");

    private static final AeronSetup SMALL =
            of("1 MiB terms", "term.buffer.length=1m", "rcv.initial.window.length=512k");
    private static final AeronSetup LARGE = of(
            "16 MiB terms",
            "term.buffer.length=16m",
            "rcv.initial.window.length=4m",
            "network.publication.max.messages.per.send=8");

    static final List<AeronSetup> FOR_RATE = List.of(SMALL, LARGE);
    static final List<AeronSetup> FOR_LATENCY =
            List.of(SMALL, of("fewer polls", "term.buffer.length=1m", "send.to.status.poll.ratio=64"));

    private static AeronSetup of(String name, String... settings) {
        var options = new ArrayList<>(ALWAYS);
        Stream.of(settings).forEach(setting -> options.add("-Daeron." + setting));
        return new AeronSetup(name, options);
    }
}
