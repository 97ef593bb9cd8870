package dev.belay.cli.bench;

import dev.belay.cli.local.Server;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;

/** The rows that measure what checkpoints cost a job. Each ends by reading its last checkpoint back. */
record Saves(Shape shape, Rig rig) {
    private static final long SAFE_POINTS = 50_000_000;

    /** Protected regions, with every byte changed. */
    List<Figures> regions() {
        var blocked = new Figures("ranks are blocked by", "ms");
        var durable = new Figures("from the call until durable", "ms");
        Server head = rig.cluster().startCoordinator("all");
        Ranks ranks = rig.launch(head).begin("restore");
        Ranks.Marks first = ranks.save("checkpoint", 1);
        blocked.add("the first checkpoint", first.first());
        durable.add("the first checkpoint", first.last());

        var contenders = new ArrayList<IntConsumer>();
        contenders.add(round -> {
            Ranks.Marks marks = ranks.save("checkpoint", 1 + round);
            blocked.add("later checkpoints", marks.first());
            durable.add("later checkpoints", marks.last());
        });
        contenders.add(round -> {
            blocked.addBeside("memcpy", ranks.save("memcpy", round).last());
            blocked.addBeside("tmpfs", ranks.save("write-tmpfs", round).last());
            durable.addBeside("write+fsync", ranks.save("write-disk", round).last());
            rig.clear();
        });
        for (String peer : shape.peers().keySet()) {
            contenders.add(round -> {
                Ranks.Marks marks = rig.saveWithPeer(peer, round);
                blocked.addBeside(peer, marks.first());
                durable.addBeside(peer, marks.last());
                rig.clear();
            });
        }
        rig.takeTurns(contenders);
        ranks.finish();
        rig.launch(head).load("restore", 1 + shape.rounds());
        return List.of(blocked, durable);
    }

    List<Figures> streams() {
        var blocked = new Figures("blocked by 4 KiB writes", "ms");
        Ranks ranks = rig.launch(rig.cluster().startCoordinator("all")).begin("attach");
        blocked.add("the first stream", ranks.save("stream", 1).first());
        rig.takeTurns(List.of(
                round -> blocked.add(
                        "later streams", ranks.save("stream", 1 + round).first()),
                round -> {
                    blocked.addBeside("tmpfs", ranks.save("stream-tmpfs", round).last());
                    rig.clear();
                }));
        ranks.load("read", 1 + shape.rounds());
        return List.of(blocked);
    }

    /** The bytes that a checkpoint moves when a tenth of the state has changed, on a node with a partner. */
    List<Figures> tenthChanged() {
        var moved = new Figures("a contiguous 10% changed", "% of the state");
        double percent = shape.ranks() * shape.size() / 100.0;
        Server head = rig.cluster().startCoordinator("all");
        Server partner = rig.cluster().startAgent("partner", List.of()).awaitReady();
        Ranks ranks = rig.launch(head).begin("restore");
        ranks.run("change", 1);
        checkpointEverywhere(ranks, 1);
        rig.takeTurns(List.of(round -> {
            long sent = rig.tierBytes("partner", "saved", head, partner);
            long stored = rig.tierBytes("store", "saved", head, partner);
            Map<File, Long> files = Folders.sizes(rig.cluster().store());
            ranks.run("change-tenth", 1 + round);
            checkpointEverywhere(ranks, 1 + round);
            moved.add("sent to the partner", (rig.tierBytes("partner", "saved", head, partner) - sent) / percent);
            moved.add("stored", (rig.tierBytes("store", "saved", head, partner) - stored) / percent);
            // What retention deletes meanwhile must not hide what was written.
            long added = Folders.sizes(rig.cluster().store()).entrySet().stream()
                    .mapToLong(file -> file.getValue() - files.getOrDefault(file.getKey(), 0L))
                    .sum();
            moved.add("new files in the store", added / percent);
        }));
        ranks.finish();

        Ranks again = rig.launch(partner);
        again.run("change", 1);
        rig.takeTurns(List.of(round -> again.run("change-tenth", 1 + round)));
        again.run("memcpy", Ranks.UNSAVED);
        again.run("change", Ranks.UNSAVED);
        again.run("restore", Ranks.UNSAVED);
        again.run("compare", Ranks.UNSAVED);
        return List.of(moved);
    }

    List<Figures> idle() throws InterruptedException {
        Server head = rig.cluster().startCoordinator("all");
        Ranks ranks = rig.launch(head).begin("restore");
        ranks.save("checkpoint", 1);

        ProcessHandle server = head.process().handle();
        // The JIT compiler may still be at work on what came before.
        Thread.sleep(shape.idle().dividedBy(4));
        Duration before = server.info().totalCpuDuration().orElseThrow();
        Thread.sleep(shape.idle());
        Duration used = server.info().totalCpuDuration().orElseThrow().minus(before);
        var agent = new Figures("an idle agent", "% of a core");
        agent.add("with its coordinator", 100.0 * used.toNanos() / shape.idle().toNanos());

        var safePoint = new Figures("an idle safe point", "ns");
        safePoint.add("each", ranks.run("safepoints", SAFE_POINTS).last() * 1e6 / SAFE_POINTS);
        ranks.load("read", 1);
        return List.of(agent, safePoint);
    }

    /** The store may be done before the partner is. */
    private void checkpointEverywhere(Ranks ranks, long step) {
        ranks.run("checkpoint", step);
        rig.cluster()
                .coordinator()
                .process()
                .awaitThat(
                        "copy the checkpoint to the partner",
                        () -> rig.cluster().api().epochs(Rig.JOB).getFirst().copies() >= 2);
    }
}
