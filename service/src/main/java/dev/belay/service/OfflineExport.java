package dev.belay.service;

import dev.belay.service.agent.tier.ImageReader;
import dev.belay.service.agent.tier.JobMemory;
import dev.belay.service.agent.tier.ObjectCursor;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.agent.tier.UnreadableException;
import dev.belay.service.checkpoint.Json;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.Source;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.store.JobShelf;
import dev.belay.service.store.Store;
import dev.belay.service.store.StoreMarker;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.core.env.Environment;

/**
 * What {@code belay export} runs: it reads a checkpoint from the store alone, and writes it to standard output. A line of
 * JSON for the checkpoint comes first, and then one for each object, followed by its bytes.
 */
@EnableConfigurationProperties(BelayProperties.class)
class OfflineExport implements ApplicationRunner {
    private static final int EXIT_FAILED = 1;
    private static final int EXIT_NOT_FOUND = 5;

    private record Heading(long epoch, long step, int ranks) {}

    private record Item(int rank, String name, int kind, long bytes, int mode, long modified) {}

    private static final class NotFoundException extends Exception {
        NotFoundException(String message) {
            super(message);
        }
    }

    private final Store store;
    private final String job;
    private final @Nullable Long epoch;
    private final @Nullable Integer rank;
    private final OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16);

    OfflineExport(BelayProperties properties, Environment environment) {
        this.store = properties.openStore();
        this.job = environment.getRequiredProperty("export.job");
        this.epoch = environment.getProperty("export.epoch", Long.class);
        this.rank = environment.getProperty("export.rank", Integer.class);
    }

    @Override
    public void run(ApplicationArguments arguments) throws InterruptedException {
        try {
            write(choose());
            System.exit(0);
        } catch (NotFoundException e) {
            exit(EXIT_NOT_FOUND, String.valueOf(e.getMessage()));
        } catch (UnreadableException e) {
            exit(EXIT_FAILED, "the checkpoint cannot be read whole: " + e.getMessage());
        } catch (IOException e) {
            exit(EXIT_FAILED, store.explain(e));
        }
    }

    private JobShelf.Entry choose() throws IOException, NotFoundException {
        if (StoreMarker.read(store).isEmpty()) {
            throw new IOException("it has no marker, so it is no store of Belay's. Is it mounted?");
        }
        JobShelf.Contents contents = new JobShelf(store, job).read();
        Optional<JobShelf.Entry> entry = epoch == null
                ? contents.head()
                : contents.entries().reversed().stream()
                        .filter(its -> epoch == its.checkpoint().label().epoch())
                        .findFirst();
        long found = entry.map(its -> its.checkpoint().label().epoch()).orElse(0L);
        List<Long> others = contents.entries().stream()
                .map(its -> its.checkpoint().label().epoch())
                .toList();
        for (JobShelf.Damage damage : contents.damaged()) {
            if (epoch == null ? damage.epoch() > found : found == 0 && epoch == damage.epoch()) {
                throw new IOException("epoch " + damage.epoch() + " cannot be read: " + damage.how()
                        + ". With --epoch, name one of " + others);
            }
        }
        return entry.orElseThrow(() -> new NotFoundException("store " + store + " has no "
                + (epoch == null ? "current checkpoint" : "epoch " + epoch) + " of job " + job
                + (others.isEmpty() ? "" : "; it has epochs " + others)));
    }

    private void write(JobShelf.Entry entry) throws IOException, InterruptedException, NotFoundException {
        Label label = entry.checkpoint().label();
        if (rank != null && (rank < 0 || rank >= label.ranks())) {
            throw new NotFoundException(
                    "epoch " + label.epoch() + " was saved by " + label.ranks() + " ranks, so it has no rank " + rank);
        }
        line(new Heading(label.epoch(), label.step(), label.ranks()));
        JobMemory memory = new JobMemory(Tiers.ofStoreAlone(store), job, () -> {});
        for (int its : rank == null ? IntStream.range(0, label.ranks()).toArray() : new int[] {rank}) {
            Source source = new Source(
                    entry.checkpoint().images().get(its),
                    List.of(),
                    List.of(entry.files().maps().get(its)));
            write(its, new ImageReader(memory, source));
        }
        out.flush();
    }

    private void write(int ofRank, ImageReader reader) throws IOException, InterruptedException {
        WritableByteChannel content = Channels.newChannel(out);
        List<SavedObject> objects = reader.index().visible();
        try (ObjectCursor cursor = new ObjectCursor(reader, objects)) {
            long at = 0;
            for (SavedObject object : objects) {
                line(new Item(
                        ofRank, object.name(), object.kind().code, object.size(), object.mode(), object.modified()));
                cursor.read(
                        at,
                        object.size(),
                        (chunk, from, _, length) -> content.write(
                                chunk.content().asSlice(from, length).asByteBuffer()));
                at += object.size();
            }
        }
    }

    private void line(Object value) throws IOException {
        out.write(Json.MAPPER.writeValueAsBytes(value));
        out.write('\n');
    }

    private static void exit(int code, String sentence) {
        System.err.println(sentence);
        System.exit(code);
    }
}
