package dev.belay.dataplane.vc;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One rank's part of a cut, from its capture until the release. */
final class Cut {
    final long id;

    private final Port port;
    private final Map<Integer, Recording> recordings = new HashMap<>();
    private final AtomicLong reserved = new AtomicLong();
    private @Nullable CompletableFuture<MemorySegment> result;
    private @Nullable String failure;
    private int awaited;

    Cut(Port port, long id) {
        this.port = port;
        this.id = id;
    }

    boolean isOver() {
        return failure != null;
    }

    Recording record(InboundVc vc, long savedFrom) {
        Recording recording = new Recording(this, vc, savedFrom);
        recordings.put(vc.peer, recording);
        vc.record(recording);
        return recording;
    }

    /** From any thread. */
    void reserve(long bytes) throws IOException {
        long limit = port.router.limits.recordedBytes();
        if (reserved.addAndGet(bytes) > limit) {
            throw new IOException("more than " + limit + " bytes of messages cross the cut");
        }
    }

    void collect(Map<Integer, Long> sentBySource, CompletableFuture<MemorySegment> future) {
        if (result != null || failure != null) {
            port.router.scheduler.fail(future, explain(failure != null ? failure : "they were asked for twice"));
            return;
        }
        result = future;
        // One count for this loop, so that the first recording to finish does not end the collect.
        awaited = 1;
        sentBySource.forEach((source, sent) -> {
            if (source < 0 || source >= port.memory.ranks) {
                fail("the job has no rank " + source);
                return;
            }
            port.inbound(source);
            Recording recording = requireNonNull(recordings.get(source));
            if (sent < recording.from) {
                fail("it had consumed %d bytes from rank %d, which had sent %d"
                        .formatted(recording.from, source, sent));
            } else if (sent > recording.from) {
                awaited++;
                recording.expect(sent);
            }
        });
        onRecorded();
    }

    void onRecorded() {
        if (--awaited > 0 || failure != null) {
            return;
        }
        CompletableFuture<MemorySegment> future = requireNonNull(result);
        List<Part> parts = recordings.values().stream()
                .map(r -> new Part(r.vc.peer, port.savedAfter(r.vc.peer, r.savedFrom), List.copyOf(r.runs)))
                .toList();
        port.block(
                () -> join(parts),
                saved -> port.router.scheduler.complete(() -> future.complete(saved)),
                error -> fail(String.valueOf(error.getMessage())));
    }

    /** Fails the collect, now or when it comes, and holds no more credit back. */
    void fail(String why) {
        if (failure != null) {
            return;
        }
        failure = why;
        if (result != null) {
            port.router.scheduler.fail(result, explain(why));
        }
        recordings.values().forEach(recording -> recording.vc.advance());
    }

    private String explain(String why) {
        return "The messages in flight to rank " + port.rank + " cannot be collected: " + why;
    }

    private record Part(int source, SavedMessages.Range restored, List<MemorySegment> runs) {}

    /** Off the duty cycle. The result is checked, since the rank could write to all that it is made of. */
    private MemorySegment join(List<Part> parts) throws IOException {
        SortedMap<Integer, List<MemorySegment>> runsBySource = new TreeMap<>();
        try (Arena scratch = Arena.ofConfined()) {
            for (Part part : parts) {
                List<MemorySegment> runs = new ArrayList<>(part.runs());
                if (part.restored().bytes() > 0) {
                    runs.addFirst(port.memory.file.map(
                            part.restored().at(), part.restored().bytes(), scratch));
                }
                if (!runs.isEmpty()) {
                    runsBySource.put(part.source(), runs);
                }
            }
            MemorySegment saved = SavedMessages.join(runsBySource);
            SavedMessages.index(saved, port.memory.ranks);
            return saved;
        }
    }
}
