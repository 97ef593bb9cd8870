package dev.belay.dataplane;

import dev.belay.dataplane.channel.Forger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/** Virtual time, and rails that lose, repeat, delay and damage what they carry. */
final class SimulatedNetwork {
    static final long MICROSECOND = 1_000;
    static final long MILLISECOND = 1_000_000;

    /** One direction of one rail between two nodes. */
    record Way(String from, String to, int rail) {}

    private record Event(long at, long order, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return at != other.at ? Long.compare(at, other.at) : Long.compare(order, other.order);
        }
    }

    final SplittableRandom random;
    final int rails;
    final int datagramBytes;
    final Map<Long, SimulatedFabric> fabrics = new HashMap<>();
    final Set<Way> cut = new HashSet<>();

    /** Ways on which everything takes this much longer. */
    final Map<Way, Long> slow = new HashMap<>();

    double loss;
    double duplication;
    double reordering;
    double damage;
    /** Work requests that a rail has between two flushes. */
    int workRequests = Integer.MAX_VALUE;

    long latency = 20 * MICROSECOND;
    /** Datagrams that did not arrive whole and in their turn. */
    long mishaps;
    /** Whether sequence and transmission numbers have overflowed. */
    boolean wrapped;

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long now;
    private long order;

    SimulatedNetwork(long seed, int rails, int datagramBytes) {
        this.random = new SplittableRandom(seed);
        this.rails = rails;
        this.datagramBytes = datagramBytes;
    }

    long now() {
        return now;
    }

    boolean chance(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }

    void after(long delay, Runnable action) {
        events.add(new Event(now + delay, order++, action));
    }

    void run(long duration) {
        runUntil(() -> false, duration);
    }

    /** Returns whether the condition came to hold in time. */
    boolean runUntil(BooleanSupplier condition, long limit) {
        long end = now + limit;
        while (!condition.getAsBoolean()) {
            if (events.isEmpty() || events.peek().at() > end) {
                now = end;
                return false;
            }
            Event event = events.remove();
            now = event.at();
            event.action().run();
        }
        return true;
    }

    void heal() {
        cut.clear();
        slow.clear();
        loss = 0;
        duplication = 0;
        reordering = 0;
        damage = 0;
    }

    boolean isCut(SimulatedFabric from, SimulatedFabric to, int rail) {
        return from.isDown(rail)
                || to.isDown(rail)
                || (!cut.isEmpty() && cut.contains(new Way(from.node, to.node, rail)));
    }

    void carry(SimulatedFabric from, long toKey, int rail, byte[] datagram) {
        SimulatedFabric to = fabrics.get(toKey);
        if (to == null || isCut(from, to, rail) || chance(loss)) {
            mishaps++;
            return;
        }
        if (!wrapped) {
            Forger.Header header = Forger.Header.of(datagram);
            wrapped = header.sequence() < 0 && header.transmission() < 0;
        }
        long lag = slow.isEmpty() ? 0 : slow.getOrDefault(new Way(from.node, to.node, rail), 0L);
        mishaps += Long.signum(lag);
        byte[] bytes = chance(damage) ? damaged(datagram) : datagram;
        for (int copies = chance(duplication) ? 2 : 1; copies > 0; copies--) {
            long delay = latency + rail * latency / 4 + lag;
            if (chance(reordering)) {
                mishaps++;
                delay += random.nextLong(chance(0.02) ? 300 * MILLISECOND : 10 * latency);
            }
            after(delay, () -> to.arrive(rail, bytes));
        }
    }

    private byte[] damaged(byte[] datagram) {
        mishaps++;
        if (random.nextBoolean()) {
            return Arrays.copyOf(datagram, random.nextInt(datagram.length));
        }
        byte[] bytes = datagram.clone();
        bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
        return bytes;
    }
}
