package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Move;
import dev.belay.service.agent.tier.ImageReader;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Copies one image into a rank's regions, from offset 0 on, while later chunks are still on their way. */
final class RegionFiller {
    /** The regions do not fit the checkpoint. Nothing has been written to them. */
    static final class MismatchException extends Exception {
        MismatchException(String message) {
            super(message);
        }
    }

    private final Session session;
    private final ImageReader reader;
    private final Map<Tier, Long> bytes = new EnumMap<>(Tier.class);
    private final Map<String, SavedObject> unclaimed = new LinkedHashMap<>();

    RegionFiller(Session session, ImageReader reader) {
        this.session = session;
        this.reader = reader;
        objects(SavedObject.Kind.REGION).forEach(object -> unclaimed.put(object.name(), object));
    }

    /** Returns how many bytes came from each tier. */
    Map<Tier, Long> fill(RegionLayout regions, boolean checkingStreams)
            throws IOException, InterruptedException, MismatchException {
        List<SavedObject> saved = new ArrayList<>();
        for (SavedObject region : regions.objects()) {
            saved.add(match(region));
        }
        CopyPlan plan = new CopyPlan(saved);
        Iterator<Integer> chunks = plan.chunks().iterator();
        try (Delivery delivery = new Delivery(session.connection)) {
            read(plan, next -> delivery.add(next, moves(plan.parts(chunks.next()))));
            delivery.finish();
        }
        // The rank reads its streams later, when it is too late for all ranks to fall back together.
        read(
                new CopyPlan(reader.index().objects().stream()
                        .filter(object -> checkingStreams && object.kind().isStreamed())
                        .toList()),
                _ -> {});
        bytes.forEach(session.job.tiers.meters()::restored);
        return bytes;
    }

    /** The names of saved regions that the rank has not protected. */
    Set<String> unclaimed() {
        return unclaimed.keySet();
    }

    /** The messages that were on their way to the rank. */
    MemorySegment messages() throws IOException, InterruptedException {
        Optional<SavedObject> saved = objects(SavedObject.Kind.MESSAGES).findFirst();
        if (saved.isEmpty()) {
            return MemorySegment.NULL;
        }
        MemorySegment messages = Arena.ofAuto().allocate(saved.get().size());
        reader.read(saved.get(), messages);
        return messages;
    }

    private void read(CopyPlan plan, ImageReader.Visitor visitor) throws IOException, InterruptedException {
        reader.forEach(plan.chunks().stream().map(reader.index().chunks()::get).toList(), next -> {
            bytes.merge(next.tier(), next.slot() == null ? 0L : next.chunk().length(), Long::sum);
            visitor.visit(next);
        });
    }

    private static List<Move> moves(List<CopyPlan.Part> parts) {
        return parts.stream()
                .map(part -> new Move(
                        part.region(),
                        part.piece().objectOffset(),
                        part.piece().chunkOffset(),
                        part.piece().length()))
                .toList();
    }

    private Stream<SavedObject> objects(SavedObject.Kind kind) {
        return reader.index().objects().stream().filter(object -> object.kind() == kind);
    }

    private SavedObject match(SavedObject region) throws MismatchException {
        SavedObject saved = unclaimed.remove(region.name());
        if (saved == null) {
            throw new MismatchException("it has no region '" + region.name() + "'");
        } else if (saved.size() != region.size()) {
            throw new MismatchException("region '" + region.name() + "' was saved with " + saved.size()
                    + " bytes and is protected with " + region.size());
        }
        return saved;
    }
}
