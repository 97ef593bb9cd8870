package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.Task;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Pulls other nodes' images into this node's memory, at this node's pace. A chunk that it has is not sent again. */
record Replication(JobMemory memory, Task task) {
    void run() throws IOException, InterruptedException {
        for (Map.Entry<Integer, Source> image : task.images().entrySet()) {
            ImageReader reader = new ImageReader(memory, image.getValue());
            List<ChunkRef> chunks = reader.allChunks();
            requireRoom(chunks);
            Pins pins = new Pins(memory);
            try {
                memory.tiers()
                        .workers()
                        .pull(chunks.size(), i -> pins.add(chunks.get(i), obtain(reader, chunks.get(i))));
            } catch (IOException | RuntimeException e) {
                pins.close();
                throw e;
            }
            memory.tiers()
                    .held()
                    .hold(
                            memory.job(),
                            task.cut(),
                            image.getKey(),
                            image.getValue().image(),
                            pins);
        }
    }

    /** Spares the network a copy that would only be thrown away, again at each retry. */
    private void requireRoom(List<ChunkRef> chunks) throws IOException {
        long lacking = chunks.stream().filter(chunk -> !memory.has(chunk)).count();
        if (lacking > memory.capacity() || !memory.makeRoom(ChunkPool.Use.REPLICA, lacking, _ -> task.needed())) {
            throw full();
        }
    }

    private IOException full() {
        return new IOException(
                memory.share() == null
                        ? "its pool is full: give it more --memory"
                        : "its pool, or the tenant's share of it, is full");
    }

    private Slot obtain(ImageReader reader, ChunkRef chunk) throws IOException {
        Slot had = memory.borrowSound(chunk);
        if (had != null) {
            return had;
        }
        List<Slot> room = task.needed()
                ? memory.tryTake(memory.arena(), ChunkPool.Use.REPLICA, 1)
                : memory.arena().tryTake(ChunkPool.Use.REPLICA, 1);
        if (room == null) {
            throw full();
        }
        try {
            reader.fetcher().fetch(chunk, room.getFirst());
        } catch (IOException | RuntimeException e) {
            room.getFirst().release();
            throw e;
        }
        memory.tiers().meters().saved(Tier.PARTNER, chunk.length());
        return room.getFirst();
    }
}
