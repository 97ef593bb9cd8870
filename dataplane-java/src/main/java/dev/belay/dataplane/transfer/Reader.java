package dev.belay.dataplane.transfer;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.channel.Channel;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Meters;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Reads offers in pieces that stripe over a channel's live rails, and moves a piece whose rail fails to another. */
public final class Reader {
    /** Told once, on the duty cycle, and only when nothing can write to the destination any more. */
    public interface Outcome {
        /** The failure is null if every byte was read. */
        void onEnd(@Nullable String failure);
    }

    /** Beyond one try for each rail, how often a piece is read again while no read from its peer succeeds. */
    public enum Patience {
        /** A chunk can be had from another tier. */
        CHUNK(2),
        /** A message cannot, and its loss rolls the job back. */
        MESSAGE(10);

        private final int retries;

        Patience(int retries) {
            this.retries = retries;
        }
    }

    /** Pieces that one offer has at a time, so that a huge one neither floods the queue nor starves the others. */
    public static final int PIECES_PER_OFFER = 8;

    private static final int PIECE_BYTES = 1 << 20;

    /** A read that has failed is tried a quarter as long, down to this: on a lossy path only short ones get through. */
    private static final int SHORTEST_READ = 16 << 10;

    /** How often in a row a piece may fail while others succeed. A failed read takes those behind it along. */
    private static final int MOST_FAILURES = 64;

    private static final int MOST_REFUSALS = 4;

    private final Fabric fabric;
    private final Long2ObjectHashMap<Piece> inFlight = new Long2ObjectHashMap<>();
    /** A queue for each channel, so that a peer without room holds up no other. */
    private final Map<Channel, ArrayDeque<Piece>> waiting = new HashMap<>();

    private final ArrayDeque<Channel> turns = new ArrayDeque<>();

    private long tokens;
    private int lastRail;

    public Reader(Fabric fabric) {
        this.fabric = fabric;
    }

    /** The offer's length must be positive, and fit the destination. */
    public void read(
            Channel channel, Offer offer, Region destination, long offset, Patience patience, Outcome outcome) {
        Job job = new Job(channel, offer, destination, offset, patience, outcome);
        while (job.pieces < PIECES_PER_OFFER && job.assigned < offer.length()) {
            job.addPiece();
        }
    }

    /** Starts the reads that the fabric has room for, and returns how many. */
    public int pump() {
        int started = 0;
        for (int left = turns.size(); left > 0; left--) {
            Channel channel = turns.removeFirst();
            ArrayDeque<Piece> queue = requireNonNull(waiting.get(channel));
            while (!queue.isEmpty() && start(queue.getFirst())) {
                queue.removeFirst();
                started++;
            }
            if (queue.isEmpty()) {
                waiting.remove(channel);
            } else {
                turns.add(channel);
            }
        }
        return started;
    }

    public void onRead(long token, ReadStatus status) {
        Piece piece = requireNonNull(inFlight.remove(token));
        Job job = piece.job;
        Meters meters = job.channel.meters();
        if (status == ReadStatus.OK) {
            meters.count(Counter.READS);
            meters.count(Counter.READ_BYTES, piece.nextRead());
            if (piece.advance()) {
                job.endPiece();
            } else {
                queue(job.channel).addFirst(piece);
            }
            return;
        }
        meters.count(Counter.READ_FAILURES);
        PeerPath path = job.channel.path();
        if (path != null && status == ReadStatus.UNREACHABLE) {
            job.channel.dropRail(piece.rail);
        }
        piece.failed(requireNonNull(meters.counters().get(Counter.READS)));
        if (path == null) {
            job.failure = "contact was lost during the read";
        } else if (status == ReadStatus.REFUSED) {
            // A refusal ends its connection and is charged to the oldest read there, but may have been for a late
            // duplicate of one that is long over. So it counts only once new connections have confirmed it.
            if (++piece.refusals == MOST_REFUSALS) {
                job.failure = "it refused to let the memory be read";
            }
        } else if (piece.strikes >= path.rails() + job.patience.retries || piece.failures >= MOST_FAILURES) {
            job.failure = "reading from it failed " + piece.failures + " times, on every rail";
            // Those behind it would each take as long to learn the same.
            for (Piece other : queue(job.channel)) {
                if (other.job.patience.retries <= job.patience.retries) {
                    other.job.failure = job.failure;
                }
            }
        }
        queue(job.channel).addFirst(piece);
    }

    private ArrayDeque<Piece> queue(Channel channel) {
        return waiting.computeIfAbsent(channel, key -> {
            turns.add(key);
            return new ArrayDeque<>();
        });
    }

    /** Returns false if the piece must wait. */
    private boolean start(Piece piece) {
        Job job = piece.job;
        if (job.failure == null && job.channel.isLost()) {
            job.failure = "contact was lost before the read";
        }
        if (job.failure != null) {
            job.endPiece();
            return true;
        }
        PeerPath path = job.channel.path();
        if (path == null) {
            return false;
        }
        int live = job.channel.liveRails();
        int usable = (live & ~piece.failedRails) == 0 ? live : live & ~piece.failedRails;
        for (int tries = Integer.bitCount(usable); tries > 0; tries--) {
            int rail = Channel.railAfter(lastRail, usable);
            lastRail = rail;
            long source = job.offer.address() + piece.at;
            long target = job.offset + piece.at;
            if (fabric.read(
                    path, rail, source, job.offer.key(rail), job.destination, target, piece.nextRead(), tokens)) {
                piece.rail = rail;
                inFlight.put(tokens++, piece);
                return true;
            }
        }
        return false;
    }

    private final class Job {
        final Channel channel;
        final Offer offer;
        final Region destination;
        final long offset;
        final Patience patience;
        final Outcome outcome;
        long assigned;
        int pieces;

        @Nullable
        String failure;

        Job(Channel channel, Offer offer, Region destination, long offset, Patience patience, Outcome outcome) {
            this.patience = patience;
            this.channel = channel;
            this.offer = offer;
            this.destination = destination;
            this.offset = offset;
            this.outcome = outcome;
        }

        void addPiece() {
            int length = (int) Math.min(PIECE_BYTES, offer.length() - assigned);
            queue(channel).add(new Piece(this, assigned, length));
            assigned += length;
            pieces++;
            channel.meters().level(Gauge.READ_QUEUE).add(1);
        }

        void endPiece() {
            pieces--;
            channel.meters().level(Gauge.READ_QUEUE).add(-1);
            if (failure == null && assigned < offer.length()) {
                addPiece();
            } else if (pieces == 0) {
                outcome.onEnd(failure);
            }
        }
    }

    private static final class Piece {
        final Job job;
        long at;
        int length;
        int longestRead = PIECE_BYTES;
        int rail;
        int failedRails;
        int refusals;

        /** Since this piece last got further, and since any read from its peer did. */
        int failures;

        int strikes;
        long peerReads = -1;

        Piece(Job job, long at, int length) {
            this.job = job;
            this.at = at;
            this.length = length;
        }

        int nextRead() {
            return Math.min(length, longestRead);
        }

        /** Returns whether that was its last read. */
        boolean advance() {
            int read = nextRead();
            at += read;
            length -= read;
            failures = 0;
            refusals = 0;
            failedRails = 0;
            return length == 0;
        }

        void failed(long readsFromPeer) {
            strikes = readsFromPeer == peerReads ? strikes + 1 : 1;
            peerReads = readsFromPeer;
            failures++;
            failedRails |= 1 << rail;
            longestRead = Math.max(SHORTEST_READ, nextRead() / 4);
        }
    }
}
