package dev.belay.dataplane;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.channel.Channel;
import dev.belay.dataplane.channel.ChannelManager;
import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.FrameSource;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.channel.FrameWriter;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.transfer.Offer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The holding side of chunk transfer. A loan ends when the puller says that it is done, or when the fabric says that
 * the puller can no longer read; a timeout only sets the second in motion.
 */
final class Lender {
    /** For one peer. */
    static final int LIMIT = Puller.LIMIT;

    static final long MISSING = 0;
    static final long BUSY = 1;

    private static final Logger LOG = LoggerFactory.getLogger(Lender.class);

    private final Scheduler scheduler;
    private final ChannelManager channels;
    private final ChunkSource chunks;
    private final int rails;
    private final long timeout;
    private final Map<Link, Long2ObjectHashMap<Lending>> byLink = new HashMap<>();
    /** In order of their deadlines. */
    private final Chain<Lending> timed = new Chain<>();

    Lender(Scheduler scheduler, ChannelManager channels, ChunkSource chunks, int rails, long timeout) {
        this.scheduler = scheduler;
        this.channels = channels;
        this.chunks = chunks;
        this.rails = rails;
        this.timeout = timeout;
    }

    void onPull(Channel channel, Frame frame) {
        Long2ObjectHashMap<Lending> lendings = byLink.computeIfAbsent(channel, key -> new Long2ObjectHashMap<>());
        if (lendings.containsKey(frame.id())) {
            channel.meters().count(Counter.DROPPED_MALFORMED);
        } else if (lendings.size() >= LIMIT) {
            channel.send(FrameType.LACK, frame.id(), BUSY);
        } else {
            Lending lending = new Lending(channel, frame.id());
            lendings.put(lending.id, lending);
            timed.add(lending.timerNode);
            channel.meters().level(Gauge.LOANS).add(1);
            ChunkKey key = new ChunkKey(frame.field(0), frame.field(1), frame.field(2));
            scheduler.work(() -> lending.borrow(key));
        }
    }

    void onDone(Link link, Frame frame) {
        Long2ObjectHashMap<Lending> lendings = byLink.get(link);
        Lending lending = lendings == null ? null : lendings.remove(frame.id());
        if (lending == null) {
            link.meters().count(Counter.DROPPED_STALE);
        } else {
            lending.end();
        }
    }

    void onFenced(Link link) {
        Long2ObjectHashMap<Lending> lendings = byLink.remove(link);
        if (lendings != null) {
            lendings.values().forEach(Lending::end);
        }
    }

    void expire() {
        while (deadline() <= scheduler.now()) {
            channels.giveUp(requireNonNull(timed.poll()).channel);
        }
    }

    long deadline() {
        Lending oldest = timed.peek();
        return oldest == null ? Scheduler.NEVER : oldest.deadline;
    }

    /** Ends what is left once the fabric is closed, and so serves no read. */
    void abandon() {
        List.copyOf(byLink.keySet()).forEach(this::onFenced);
    }

    private final class Lending extends FrameSource {
        final Chain.Node<Lending> timerNode = new Chain.Node<>(this);
        final long deadline = scheduler.now() + timeout;
        final Channel channel;
        final long id;

        /** Set by the worker. That runs its tasks in order, so the one that closes the loan sees it. */
        private volatile @Nullable Loan loan;

        private @Nullable Region region;
        private int length;
        private boolean ended;

        Lending(Channel channel, long id) {
            this.channel = channel;
            this.id = id;
        }

        /** On the worker. */
        void borrow(ChunkKey key) {
            try {
                Loan lent = chunks.lend(key);
                loan = lent;
                if (lent != null) {
                    length = lent.length();
                    region = lent.region();
                }
            } catch (RuntimeException e) {
                LOG.error("Cannot lend {}", key, e);
            }
            scheduler.post(() -> {
                if (!ended) {
                    channel.schedule(this);
                }
            });
        }

        void end() {
            ended = true;
            unschedule();
            timerNode.unlink();
            channel.meters().level(Gauge.LOANS).add(-1);
            scheduler.work(() -> {
                Loan lent = loan;
                if (lent != null) {
                    lent.close();
                }
            });
        }

        @Override
        protected boolean writeTo(FrameWriter out) {
            if (region == null) {
                return out.write(FrameType.LACK, id, MISSING);
            }
            boolean fits = out.begin(FrameType.OFFER, id);
            if (fits) {
                Offer.write(out, region, 0, length, rails);
            }
            return fits;
        }
    }
}
