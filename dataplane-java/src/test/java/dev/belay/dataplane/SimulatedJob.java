package dev.belay.dataplane;

import static dev.belay.dataplane.SimulatedNetwork.MICROSECOND;
import static dev.belay.dataplane.SimulatedNetwork.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.vc.RankPort;
import dev.belay.dataplane.vc.Tally;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * One incarnation of a job whose ranks send numbered messages at random, with a coordinator that cuts it. Each receiver
 * checks that it gets exactly the next message, so a restart checks that a cut lost and repeated nothing.
 */
@SuppressWarnings("ArrayRecordComponent") // its records are never compared
final class SimulatedJob {
    /** A rank's whole state. */
    record Progress(long[] sent, long[] received) {
        Progress copy() {
            return new Progress(sent.clone(), received.clone());
        }
    }

    record Checkpoint(Progress[] progress, MemorySegment[] inFlight) {
        static Checkpoint fresh(int ranks) {
            Checkpoint fresh = new Checkpoint(new Progress[ranks], new MemorySegment[ranks]);
            Arrays.setAll(fresh.progress, rank -> new Progress(new long[ranks], new long[ranks]));
            Arrays.fill(fresh.inFlight, MemorySegment.NULL);
            return fresh;
        }
    }

    private final class Epoch {
        final long cut = random.nextLong() | 1;
        final Checkpoint checkpoint = new Checkpoint(new Progress[size], new MemorySegment[size]);
        final Tally[] tallies = new Tally[size];
        int captured;
        int collected;
        boolean over;
    }

    private static final MemorySegment INBOX = Arena.global().allocate(Payloads.LONGEST_VIEW);

    Checkpoint committed;
    int commits;
    /** The first failure of a VC or a collect. */
    String failure;

    boolean sending = true;

    private final SimulatedNetwork network;
    private final SplittableRandom random;
    private final int ringBytes;
    private final int size;
    private final long incarnation;
    private final SimulatedAgent[] agents;
    private final NativeRank[] ranks;
    private final Progress[] progress;
    private final int[] held;
    private final Map<Integer, String> placed = new TreeMap<>();
    private final List<Epoch> epochs = new ArrayList<>();
    private boolean killed;
    private boolean ended;

    SimulatedJob(SimulatedNetwork network, List<SimulatedAgent> cluster, int ringBytes, Checkpoint from) {
        this.network = network;
        this.ringBytes = ringBytes;
        random = network.random;
        committed = from;
        size = from.progress.length;
        incarnation = random.nextLong();
        agents = new SimulatedAgent[size];
        ranks = new NativeRank[size];
        progress = new Progress[size];
        held = new int[size];
        for (int i = 0; i < size; i++) {
            int rank = i;
            agents[rank] = cluster.get(random.nextInt(cluster.size()));
            progress[rank] = from.progress[rank].copy();
            later(3 * MILLISECOND, () -> attach(rank, from.inFlight[rank]));
        }
    }

    boolean isQuiet() {
        for (int from = 0; from < size; from++) {
            for (int to = 0; to < size; to++) {
                if (progress[from].sent[to] != progress[to].received[from]) {
                    return false;
                }
            }
        }
        return epochs.isEmpty();
    }

    boolean isAttached() {
        return Arrays.stream(ranks).allMatch(Objects::nonNull);
    }

    /** A doomed epoch is released at a random moment, and some ranks never capture it. */
    void startEpoch(boolean doomed) {
        if (!isAttached() || epochs.size() >= 4 || killed) {
            return;
        }
        Epoch epoch = new Epoch();
        epochs.add(epoch);
        for (int i = 0; i < size; i++) {
            int rank = i;
            if (!doomed || network.chance(0.7)) {
                later(4 * MILLISECOND, () -> capture(epoch, rank));
            }
        }
        if (doomed) {
            later(6 * MILLISECOND, () -> release(epoch));
        }
    }

    /** The ranks die, and only epochs that all of them captured can still commit. */
    void killRanks() {
        killed = true;
        Arrays.stream(ranks).filter(Objects::nonNull).forEach(NativeRank::kill);
    }

    /** One rank of a quiet job finishes, and each of the others must learn of it, with or without a VC between them. */
    void requireFarewell(long patience) {
        assertThat(network.runUntil(this::isAttached, patience)).isTrue();
        killed = true;
        int leaver = random.nextInt(size);
        ranks[leaver].close();
        for (int rank = 0; rank < size; rank++) {
            long deadline = network.now() + patience;
            while (rank != leaver && ranks[rank].receive(leaver, INBOX, 0) != NativeRank.EHOSTUNREACH) {
                assertThat(network.now())
                        .as("a wait for a rank that has left ends")
                        .isLessThan(deadline);
                agents[rank].wake();
                network.run(5 * MILLISECOND);
            }
        }
    }

    boolean isCollecting() {
        return epochs.stream().anyMatch(epoch -> epoch.captured == size);
    }

    void end() {
        killRanks();
        ended = true;
        Arrays.stream(ranks).filter(Objects::nonNull).forEach(NativeRank::close);
    }

    private void later(long atMost, Runnable action) {
        network.after(random.nextLong(atMost), () -> {
            if (!ended) {
                action.run();
            }
        });
    }

    private void attach(int rank, MemorySegment saved) {
        RankPort port;
        try {
            port = agents[rank].engine.router.open(incarnation, rank, size);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // The route may reach a sender before the receiver's port is started.
        placed.put(rank, agents[rank].node);
        for (SimulatedAgent agent : agents) {
            later(MILLISECOND, () -> agent.post(() -> agent.engine.router.route(incarnation, placed, agent.node)));
        }
        network.after(random.nextLong(2 * MILLISECOND), () -> {
            if (killed) {
                port.close();
                return;
            }
            port.start(saved);
            ranks[rank] = new NativeRank(port);
            ranks[rank].interrupt(true);
            act(rank);
        });
    }

    private void act(int rank) {
        if (killed) {
            return;
        }
        boolean moved = false;
        if (held[rank] == 0) {
            int peer = random.nextInt(size);
            for (int burst = sending ? random.nextInt(8) : 0; burst > 0 && send(rank, peer); burst--) {
                moved = true;
            }
            int source = random.nextBoolean() ? NativeRank.ANY : random.nextInt(size);
            for (int burst = random.nextInt(16); burst > 0 && receive(rank, source); burst--) {
                moved = true;
            }
            agents[rank].wake();
        }
        later(network.chance(0.02) ? 10 * MILLISECOND : moved ? 300 * MICROSECOND : 3 * MILLISECOND, () -> act(rank));
    }

    private boolean send(int rank, int to) {
        MemorySegment message = message(rank, to, progress[rank].sent[to]);
        boolean sent = succeeded(rank, ranks[rank].send(to, message, message.byteSize()));
        progress[rank].sent[to] += sent ? 1 : 0;
        return sent;
    }

    private boolean receive(int rank, int source) {
        if (!succeeded(rank, ranks[rank].receive(source, INBOX, -1))) {
            return false;
        }
        int from = ranks[rank].lastSource();
        long number = progress[rank].received[from]++;
        if (INBOX.asSlice(0, ranks[rank].lastLength()).mismatch(message(from, rank, number)) >= 0) {
            throw new AssertionError("Rank %d expected message %d from rank %d".formatted(rank, number, from));
        }
        for (Epoch epoch : epochs) {
            Progress[] captured = epoch.checkpoint.progress;
            if (captured[rank] == null && captured[from] != null && number >= captured[from].sent[rank]) {
                throw new AssertionError("Rank %d took a message from past rank %d's cut".formatted(rank, from));
            }
        }
        return true;
    }

    private boolean succeeded(int rank, int result) {
        if (result < 0) {
            assertThat(result).as(ranks[rank].reason()).isEqualTo(NativeRank.EHOSTUNREACH);
            failure = failure != null ? failure : ranks[rank].reason();
        }
        return result == NativeRank.OK;
    }

    private MemorySegment message(int from, int to, long number) {
        SplittableRandom shape = new SplittableRandom(number << 16 | (long) from << 8 | to);
        int kind = shape.nextInt(100);
        int most = kind < 80 ? 100 : kind < 97 ? ringBytes / 4 + 8 : 3 * ringBytes;
        return Payloads.view(shape.nextLong(), shape.nextInt(most));
    }

    private void capture(Epoch epoch, int rank) {
        if (killed) {
            return;
        }
        held[rank]++;
        epoch.checkpoint.progress[rank] = progress[rank].copy();
        var _ = ranks[rank].port.capture(epoch.cut).whenComplete((tally, error) -> {
            held[rank]--;
            epoch.tallies[rank] = tally;
            if (error != null) {
                fail(epoch, error);
            } else if (++epoch.captured == size) {
                later(MILLISECOND, () -> IntStream.range(0, size).forEach(each -> collect(epoch, each)));
            }
        });
    }

    private void collect(Epoch epoch, int rank) {
        Map<Integer, Long> sent = new HashMap<>();
        for (int source = 0; source < size; source++) {
            Long bytes = epoch.tallies[source].sent().get(rank);
            if (bytes != null) {
                sent.put(source, bytes);
            }
        }
        Tally own = epoch.tallies[rank];
        CompletableFuture<MemorySegment> saved = sent.equals(own.consumed()) && !own.backlog()
                ? CompletableFuture.completedFuture(MemorySegment.NULL)
                : ranks[rank].port.collect(epoch.cut, sent);
        var _ = saved.whenComplete((messages, error) -> {
            epoch.checkpoint.inFlight[rank] = messages;
            if (error != null) {
                fail(epoch, error);
            } else if (++epoch.collected == size && !epoch.over) {
                committed = epoch.checkpoint;
                commits++;
                release(epoch);
            }
        });
    }

    private void fail(Epoch epoch, Throwable error) {
        if (!epoch.over && !ended && failure == null) {
            failure = error.getMessage();
        }
        release(epoch);
    }

    private void release(Epoch epoch) {
        if (epochs.remove(epoch)) {
            epoch.over = true;
            for (NativeRank rank : ranks) {
                later(2 * MILLISECOND, () -> rank.port.release(epoch.cut));
            }
        }
    }
}
