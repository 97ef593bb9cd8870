package dev.belay.service.agent.tier;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.Task;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.PackWriter;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Writes to the store those chunks of some images that it lacks, checking each once more on its way out. */
record Flush(JobMemory memory, Task task, long term) {
    Stored run() throws IOException, InterruptedException {
        List<ImageReader> readers = new ArrayList<>();
        Set<ChunkRef> chunks = new LinkedHashSet<>();
        for (Source source : task.images().values()) {
            readers.add(new ImageReader(memory, source));
            chunks.addAll(readers.getLast().allChunks());
        }
        try (PackWriter pack = memory.packWriter(task.cut(), term)) {
            memory.base(task.base(), chunks).findAll(chunks).forEach(pack::refer);
            return complete(memory, pack, readers);
        }
    }

    /** Adds what the writer still lacks of the images, from whichever tier has it, and makes it durable. */
    static Stored complete(JobMemory memory, PackWriter pack, List<ImageReader> readers)
            throws IOException, InterruptedException {
        for (ImageReader reader : readers) {
            reader.forEach(
                    reader.allChunks().stream().filter(pack::lacks).toList(),
                    next -> memory.tiers().meters().saved(Tier.STORE, pack.add(next.chunk(), next.content())));
        }
        return pack.finish();
    }
}
