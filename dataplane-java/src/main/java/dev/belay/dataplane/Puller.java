package dev.belay.dataplane;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.channel.Channel;
import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Meters;
import dev.belay.dataplane.transfer.Offer;
import dev.belay.dataplane.transfer.Reader;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The pulling side of chunk transfer: ask, read what is offered, and say when that is over. */
final class Puller {
    static final int LIMIT = 4096;

    private final Scheduler scheduler;
    private final Reader reader;
    private final Meters meters;
    private final long timeout;
    private final Long2ObjectHashMap<Pull> pulls = new Long2ObjectHashMap<>();
    /** The pulls that have no offer yet, in order of their deadlines. */
    private final Chain<Pull> asking = new Chain<>();

    private long ids;

    Puller(Scheduler scheduler, Reader reader, Meters meters, long timeout) {
        this.scheduler = scheduler;
        this.reader = reader;
        this.meters = meters;
        this.timeout = timeout;
    }

    void pull(
            String node,
            @Nullable Channel channel,
            ChunkKey key,
            Region into,
            int length,
            CompletableFuture<Void> result) {
        if (channel == null || pulls.size() >= LIMIT) {
            fail(meters, result, node, channel == null ? "it is not a live peer" : LIMIT + " pulls are under way");
            return;
        }
        Pull pull = new Pull(++ids, channel, into, length, result);
        pulls.put(pull.id, pull);
        asking.add(pull.node);
        channel.meters().level(Gauge.PULLS).add(1);
        channel.send(FrameType.PULL, pull.id, key.job(), key.high(), key.low());
    }

    void onFrame(Link link, Frame frame) {
        Pull pull = pulls.get(frame.id());
        if (pull == null || pull.reading || !link.equals(pull.channel)) {
            link.meters().count(Counter.DROPPED_STALE);
        } else if (frame.type() == FrameType.LACK) {
            end(pull, frame.field(0) == Lender.BUSY ? "it has too many chunks on loan" : "it lacks the chunk");
        } else {
            read(pull, new Offer(frame));
        }
    }

    /** A pull that is reading is left to the reader, which knows when its memory is safe. */
    void onLost(Link link, Link.Loss loss) {
        for (Pull pull : List.copyOf(pulls.values())) {
            if (link.equals(pull.channel)) {
                pull.loss = loss;
                if (!pull.reading) {
                    end(pull, "contact was lost");
                }
            }
        }
    }

    void expire() {
        while (deadline() <= scheduler.now()) {
            end(requireNonNull(asking.peek()), "it made no offer in " + timeout / 1_000_000 + " ms");
        }
    }

    long deadline() {
        Pull oldest = asking.peek();
        return oldest == null ? Scheduler.NEVER : oldest.deadline;
    }

    /** Fails what is left once the fabric is closed, and so writes nothing more. */
    void abandon() {
        List.copyOf(pulls.values()).forEach(pull -> end(pull, "the data plane was closed"));
    }

    private void read(Pull pull, Offer offer) {
        if (offer.length() != pull.length) {
            end(pull, "its chunk has " + offer.length() + " bytes, not " + pull.length);
        } else if (pull.length == 0) {
            end(pull, null);
        } else {
            pull.reading = true;
            pull.node.unlink();
            reader.read(pull.channel, offer, pull.into, 0, Reader.Patience.CHUNK, failure -> end(pull, failure));
        }
    }

    private void end(Pull pull, @Nullable String failure) {
        pulls.remove(pull.id);
        pull.node.unlink();
        Channel channel = pull.channel;
        channel.meters().level(Gauge.PULLS).add(-1);
        channel.send(FrameType.DONE, pull.id);
        if (pull.loss != null) {
            fail(channel.meters(), pull.result, channel.node(), "it " + pull.loss.words());
        } else if (failure != null) {
            fail(channel.meters(), pull.result, channel.node(), failure);
        } else {
            scheduler.complete(() -> pull.result.complete(null));
        }
    }

    private void fail(Meters counted, CompletableFuture<Void> result, String node, String why) {
        counted.count(Counter.PULLS_FAILED);
        scheduler.fail(result, "Cannot pull a chunk from node " + node + ": " + why);
    }

    private final class Pull {
        final Chain.Node<Pull> node = new Chain.Node<>(this);
        final long deadline = scheduler.now() + timeout;
        final long id;
        final Channel channel;
        final Region into;
        final int length;
        final CompletableFuture<Void> result;
        boolean reading;
        Link.@Nullable Loss loss;

        Pull(long id, Channel channel, Region into, int length, CompletableFuture<Void> result) {
            this.id = id;
            this.channel = channel;
            this.into = into;
            this.length = length;
            this.result = result;
        }
    }
}
