package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.Slot;
import dev.belay.service.agent.tier.UnreadableException.Why;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.Envelope;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.Location;
import dev.belay.service.store.PackMap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Gets the chunks of one image that are not in this node's memory: from a holder, or else from the store. */
final class ChunkFetcher {
    private record Failure(Why why, String text) {}

    private final JobMemory memory;
    private final Tiers tiers;
    private final Source source;

    /** Holders that have failed once go last, so that a dead one costs one timeout and not one per chunk. */
    private final Set<String> suspects = ConcurrentHashMap.newKeySet();

    private final Map<String, PackMap> maps = new HashMap<>();

    ChunkFetcher(JobMemory memory, Source source) {
        this.memory = memory;
        this.tiers = memory.tiers();
        this.source = source;
    }

    /** Fills the slot, checks it, and says where the bytes came from. */
    Tier fetch(ChunkRef chunk, Slot into) throws IOException {
        List<Failure> failures = new ArrayList<>();
        Map<Boolean, List<String>> bySuspicion = source.holders().stream()
                .filter(holder -> !holder.equals(tiers.node()))
                .collect(Collectors.partitioningBy(suspects::contains));
        Tier tier;
        if (pull(bySuspicion.getOrDefault(false, List.of()), chunk, into, failures)) {
            tier = Tier.PARTNER;
        } else if (source.maps().stream().anyMatch(map -> read(map, chunk, into, failures))) {
            tier = Tier.STORE;
        } else if (pull(bySuspicion.getOrDefault(true, List.of()), chunk, into, failures)) {
            tier = Tier.PARTNER;
        } else {
            throw unreadable(failures);
        }
        memory.repair(chunk, into);
        return tier;
    }

    private boolean pull(List<String> holders, ChunkRef chunk, Slot into, List<Failure> failures) {
        for (String holder : holders) {
            try {
                // Not interruptible: the slot is the fabric's until the read has ended.
                tiers.plane()
                        .pull(holder, memory.key(chunk), into.region(), chunk.length())
                        .join();
                if (chunk.matches(into.memory())) {
                    return true;
                }
                memory.damaged(Tier.PARTNER);
                failures.add(new Failure(Why.DAMAGED, "the copy on node " + holder + " fails its checksum"));
            } catch (CompletionException e) {
                suspects.add(holder);
                String cause = Objects.requireNonNullElse(e.getCause(), e).getMessage();
                failures.add(new Failure(Why.PEER_FAILED, "node " + holder + " did not deliver: " + cause));
            }
        }
        return false;
    }

    private boolean read(String map, ChunkRef chunk, Slot into, List<Failure> failures) {
        try {
            Location location = map(map).locations().get(chunk);
            if (location != null) {
                location.read(tiers.store(), chunk, into.memory());
                return true;
            }
        } catch (Envelope.DamagedException e) {
            memory.damaged(Tier.STORE);
            failures.add(new Failure(Why.DAMAGED, tiers.store().explain(e)));
        } catch (IOException e) {
            failures.add(new Failure(Why.STORE_UNREACHABLE, tiers.store().explain(e)));
        }
        return false;
    }

    private synchronized PackMap map(String key) throws IOException {
        PackMap map = maps.get(key);
        if (map == null) {
            map = PackMap.load(tiers.store(), key);
            maps.put(key, map);
        }
        return map;
    }

    private UnreadableException unreadable(List<Failure> failures) {
        Why why = failures.stream()
                .map(Failure::why)
                .max(Comparator.naturalOrder())
                .orElse(Why.DAMAGED);
        String others =
                failures.stream().map(failure -> "; " + failure.text).distinct().collect(Collectors.joining());
        return new UnreadableException(why, "no tier has a sound copy of a chunk" + others);
    }
}
