package dev.belay.cli.bench;

import dev.belay.cli.local.Server;
import dev.belay.cli.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;

/** The rows that time getting a checkpoint back from one tier. Each time is that of a new launch, and is verified. */
record Restores(Shape shape, Rig rig) {
    private static final long STEP = 1;

    List<Figures> fromMemory() {
        var whole = new Figures("restore from memory", "ms");
        var attach = new Figures("of which attaching", "ms");
        Server head = rig.cluster().startCoordinator("all");
        save(rig.launch(head));

        var contenders = new ArrayList<IntConsumer>();
        contenders.add(_ -> {
            Ranks.Marks marks = restore("memory", head, rig.launch(head));
            whole.add("belay", marks.last());
            attach.add("belay", marks.first());
        });
        for (String peer : shape.peers().keySet()) {
            rig.saveWithPeer(peer, STEP);
            contenders.add(_ -> {
                Ranks ranks = rig.launchPeer(peer);
                Ranks.Marks marks = ranks.load("restore", STEP);
                ranks.finish();
                whole.addBeside(peer, marks.last());
                attach.addBeside(peer, marks.first());
            });
        }
        rig.takeTurns(contenders);
        return List.of(whole, attach);
    }

    /** Through a server that has just started, as after the loss of every node. */
    List<Figures> fromColdStore() {
        var whole = new Figures("restore from a cold store", "ms");
        Server first = rig.cluster().startCoordinator("all");
        save(rig.launch(first));
        // These never attach.
        Ranks plain = rig.launch(first);
        plain.save("write-disk", STEP);

        rig.takeTurns(List.of(
                _ -> {
                    rig.cluster().coordinator().process().kill();
                    Server head = rig.cluster().startCoordinator("all");
                    Ranks ranks = rig.launch(head);
                    ranks.run("evict", STEP);
                    whole.add("belay", restore("store", head, ranks).last());
                },
                _ -> {
                    plain.run("evict", STEP);
                    whole.addBeside("read", plain.load("read-disk", STEP).last());
                }));
        return List.of(whole);
    }

    /** One object, read on a node that has none of it while another node has it in memory. */
    List<Figures> fromPartner() {
        long size = shape.objectSize();
        var read = new Figures(Units.size(size) + " from a partner", "ms");
        Server head = rig.cluster().startCoordinator("all");
        // In the holder's failure domain, it is given no replica.
        Server reader = rig.cluster().startAgent("reader", List.of("--domain", head.name()));
        save(rig.launch(head, 1, size));
        Ranks rank = rig.launch(reader.awaitReady(), 1, size);
        rig.takeTurns(List.of(_ -> {
            Ranks.Marks marks = rig.loadFrom("partner", reader, size, rank, "read", STEP);
            read.add("the first byte", marks.first());
            read.addBeside("all of it", marks.last());
        }));
        return List.of(read);
    }

    private static void save(Ranks ranks) {
        ranks.run("restore", STEP);
        ranks.run("change", STEP);
        ranks.run("checkpoint", STEP);
        ranks.finish();
    }

    private Ranks.Marks restore(String tier, Server node, Ranks ranks) {
        Ranks.Marks marks = rig.loadFrom(tier, node, shape.ranks() * shape.size(), ranks, "restore", STEP);
        ranks.finish();
        return marks;
    }
}
