package dev.belay.service.agent.tier;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.Task;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.PackWriter;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.util.List;

/** Writes images to the store, checking each chunk once more on its way out. */
record Flush(JobMemory memory, Task task, long term) {
    Stored run() throws IOException, InterruptedException {
        Tiers tiers = memory.tiers();
        try (PackWriter pack = new PackWriter(tiers.store(), memory.job(), task.cut(), term)) {
            for (Source source : task.images().values()) {
                ImageReader reader = new ImageReader(memory, source);
                List<ChunkRef> lacking = reader.allChunks().stream()
                        .filter(chunk -> !pack.has(chunk))
                        .toList();
                reader.forEach(lacking, (chunk, content) -> tiers.meters().saved(Tier.STORE, pack.add(chunk, content)));
            }
            return pack.finish();
        } catch (UnreadableException e) {
            throw e;
        } catch (IOException e) {
            throw new IOException(tiers.store().explain(e), e);
        }
    }
}
