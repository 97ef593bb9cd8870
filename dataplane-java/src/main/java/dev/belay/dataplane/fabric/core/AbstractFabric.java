package dev.belay.dataplane.fabric.core;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.sys.Epoll;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Everything about a fabric but the moving of bytes. Whatever the duty cycle may not do, it leaves to the
 * <em>keeper</em>, a thread that wakes when asked and a few times a second.
 */
public abstract class AbstractFabric<P extends Peer> implements Fabric {
    private static final Logger log = LoggerFactory.getLogger(AbstractFabric.class);
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long DROPPING_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final long id;
    private final long key;
    private final Sleeper sleeper = new Sleeper();
    private final Thread keeper =
            Thread.ofPlatform().name("belay-fabric").daemon().unstarted(this::keep);
    private final ReadConnections reads;
    private final Set<P> peers = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean dropRequested = new AtomicBoolean();
    private final Queue<Peer> dropped = new ConcurrentLinkedQueue<>();
    private final AtomicInteger railsDown = new AtomicInteger();
    private final AtomicBoolean closed = new AtomicBoolean();

    /** Keeps a close from freeing what a connect or a registration is using. */
    private final ReadWriteLock lifetime = new ReentrantReadWriteLock();

    private int railsReportedDown;

    // The keeper, which is all that could see this object, starts only in start().
    @SuppressWarnings("this-escape")
    protected AbstractFabric(FabricConfig config) throws IOException {
        var random = new SecureRandom();
        id = random.nextLong();
        key = random.nextLong();
        reads = new ReadConnections(config, sleeper::wakeUp, this::wakeKeeper);
    }

    /** This fabric's rails, as they appear in its address. */
    protected abstract List<String> railAddresses();

    protected abstract P newPeer(FabricAddress address, long key) throws IOException;

    protected abstract Region newRegion(MemorySegment memory) throws IOException;

    /** Keeper. It must not block. */
    protected abstract Reader newReader(ReadConnection connection);

    /** Keeper. Frees what a dropped peer holds. It is called again until it returns true: the peer can read no more. */
    protected abstract boolean release(P peer);

    /** Keeper. */
    protected abstract void maintain(long now);

    /** Duty cycle. */
    protected abstract int pollRails(FabricListener listener);

    /** Duty cycle. */
    protected abstract int flushRails();

    /** Frees everything. The keeper and the read connections are gone by now. */
    protected abstract void closeRails();

    /** The last step of a constructor. */
    protected final void start() {
        keeper.start();
    }

    @Override
    public final String address() {
        return new FabricAddress(kind(), id, datagramBytes(), railAddresses()).toString();
    }

    @Override
    public final long key() {
        return key;
    }

    @Override
    public final PeerPath connect(String address, long key) throws IOException {
        lifetime.readLock().lock();
        try {
            requireOpen();
            P peer = newPeer(FabricAddress.parse(address, kind()), key);
            peers.add(peer);
            return peer;
        } finally {
            lifetime.readLock().unlock();
        }
    }

    @Override
    public final Region register(MemorySegment memory) throws IOException {
        if (!memory.isNative() || memory.isReadOnly() || memory.byteSize() == 0) {
            throw new IllegalArgumentException("A region must be native, writable and not empty: " + memory);
        }
        lifetime.readLock().lock();
        try {
            requireOpen();
            return newRegion(memory);
        } finally {
            lifetime.readLock().unlock();
        }
    }

    /** The paths that have not been dropped, and some that just were. */
    public final Iterable<P> peers() {
        return peers;
    }

    public final Credentials credentialsFor(Peer peer) {
        return new Credentials(id, key, peer.key);
    }

    /** The path of whoever presents these credentials, or null if they are wrong or there is none. */
    public final @Nullable P authenticate(Credentials shown) {
        if (shown.receiverKey() == key) {
            for (P peer : peers) {
                if (peer.id == shown.senderId() && peer.key == shown.senderKey() && !peer.isDropped()) {
                    return peer;
                }
            }
        }
        return null;
    }

    @Override
    public final boolean read(
            PeerPath path,
            int rail,
            long sourceAddress,
            int sourceKey,
            Region destination,
            long destinationOffset,
            int length,
            long token) {
        Peer peer = (Peer) path;
        checkTransfer(peer, rail, length, MAX_READ_BYTES);
        Objects.checkFromIndexSize(
                destinationOffset, length, destination.memory().byteSize());
        ReadConnection connection = peer.isDropped() ? null : reads.acquire(peer, rail);
        ReadConnection.Read read = connection == null ? null : connection.vacancy();
        if (connection == null || read == null) {
            return false;
        }
        read.sourceAddress = sourceAddress;
        read.sourceKey = sourceKey;
        read.destination = destination;
        read.destinationOffset = destinationOffset;
        read.length = length;
        read.token = token;
        connection.submit();
        return true;
    }

    @Override
    public final void drop(PeerPath path) {
        Peer peer = (Peer) path;
        peer.markDropped();
        for (int rail = 0; rail < peer.rails(); rail++) {
            ReadConnection connection = peer.connections.get(rail);
            if (connection != null) {
                connection.fail(ReadStatus.ABORTED);
            }
        }
        dropRequested.set(true);
        wakeKeeper();
    }

    @Override
    public final int flush() {
        return flushRails() + reads.flush();
    }

    @Override
    public final int poll(FabricListener listener) {
        int work = pollRails(listener) + reads.poll(listener);
        for (int flipped = railsDown.get() ^ railsReportedDown; flipped != 0; flipped &= flipped - 1, work++) {
            int bit = Integer.lowestOneBit(flipped);
            railsReportedDown ^= bit;
            listener.onRail(Integer.numberOfTrailingZeros(bit), (railsReportedDown & bit) == 0);
        }
        for (Peer peer = dropped.poll(); peer != null; peer = dropped.poll(), work++) {
            listener.onDropped(peer);
        }
        return work;
    }

    /** Any thread. The listener hears of it if it is a change. */
    public final void setRailUp(int rail, boolean up) {
        int bit = 1 << rail;
        if (((railsDown.getAndUpdate(down -> up ? down & ~bit : down | bit) & bit) == 0) != up) {
            log.warn("Rail {} of the {} fabric is {}", rail, kind(), up ? "up again" : "down");
            wakeUp();
        }
    }

    /** Duty cycle. Returns the tags of the descriptors that are ready. */
    protected final int await(long timeoutNanos) {
        return sleeper.sleep(timeoutNanos);
    }

    /** Lets a descriptor end a sleep for as long as it is readable. */
    protected final void watchRail(int descriptor, int tag) throws IOException {
        sleeper.epoll.add(descriptor, Epoll.Trigger.LEVEL, tag);
    }

    @Override
    public final void watch(int descriptor) throws IOException {
        sleeper.epoll.add(descriptor, Epoll.Trigger.EDGE, 0);
    }

    @Override
    public final void unwatch(int descriptor) {
        sleeper.epoll.remove(descriptor);
    }

    @Override
    public final void wakeUp() {
        sleeper.wakeUp();
    }

    public final void wakeKeeper() {
        LockSupport.unpark(keeper);
    }

    private void keep() {
        List<P> dropping = new ArrayList<>();
        while (!closed.get()) {
            try {
                long now = System.nanoTime();
                reads.maintain(now, this::newReader);
                maintain(now);
                if (dropRequested.getAndSet(false)) {
                    List<P> fresh = peers.stream().filter(Peer::isDropped).toList();
                    fresh.forEach(peers::remove);
                    dropping.addAll(fresh);
                }
                dropping.removeIf(this::finishDrop);
            } catch (RuntimeException e) {
                log.error("Upkeep of the {} fabric failed, and will be tried again", kind(), e);
            }
            LockSupport.parkNanos(this, dropping.isEmpty() ? TICK_NANOS : DROPPING_TICK_NANOS);
        }
        peers.addAll(dropping);
    }

    private boolean finishDrop(P peer) {
        boolean done = release(peer) && !peer.hasConnections();
        if (done) {
            dropped.add(peer);
            wakeUp();
        }
        return done;
    }

    @Override
    public final void close() {
        lifetime.writeLock().lock();
        try {
            if (closed.compareAndSet(false, true)) {
                wakeKeeper();
                Threads.join(keeper);
                reads.close();
                closeRails();
                sleeper.close();
            }
        } finally {
            lifetime.writeLock().unlock();
        }
    }

    public final boolean isClosed() {
        return closed.get();
    }

    private void requireOpen() throws IOException {
        if (closed.get()) {
            throw new IOException("The " + kind() + " fabric is closed");
        }
    }

    /** Checks the arguments of a send, and returns the offset of its buffer. */
    protected final long checkSend(PeerPath path, int rail, int length) {
        checkTransfer(path, rail, length, path.datagramBytes());
        long offset = claim(rail);
        if (offset == NO_BUFFER) {
            throw new IllegalStateException("No buffer was claimed on rail " + rail);
        }
        return offset;
    }

    private static void checkTransfer(PeerPath path, int rail, int length, int limit) {
        if (rail < 0 || rail >= path.rails()) {
            throw new IllegalArgumentException("The path to " + path + " has no rail " + rail);
        }
        if (length < 1 || length > limit) {
            throw new IllegalArgumentException("The length must be from 1 to " + limit + " bytes, not " + length);
        }
    }
}
