package dev.belay.system.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.IdleStrategy;

/**
 * What {@code messenger.c} and its agent are, over Aeron: one thread sends and receives, and one runs the media driver.
 * Messages are written and checked in Aeron's own buffers, which saves it the copies that a rank makes.
 */
@SuppressWarnings(
        "ThreadPriorityCheck") // Four busy threads share two cores, so spinning would cost a time slice a hop.
final class AeronNode implements FragmentHandler {
    private static final long LAST = Long.MIN_VALUE;
    private static final int MOST_ECHOES = 1 << 22;
    private static final int BYTES_PER_CLOCK_READ = 64 << 10;
    private static final int FRAGMENTS_PER_POLL = 1024;

    private static volatile boolean measuring;

    private final ExclusivePublication out;
    private final Image in;
    private final BufferClaim claim = new BufferClaim();
    private final long[] trips = new long[MOST_ECHOES];
    private int expectedBytes;
    private long expected;
    private boolean ended;

    /** Between commands the driver sleeps, so that it takes nothing from the measurements of others. */
    private static final class DriverIdle implements IdleStrategy {
        @Override
        public void idle(int work) {
            if (work == 0) {
                idle();
            }
        }

        @Override
        public void idle() {
            if (measuring) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(10_000_000);
            }
        }

        @Override
        public void reset() {}
    }

    private AeronNode(ExclusivePublication out, Image in) {
        this.out = out;
        this.in = in;
    }

    /** Arguments: the rank, and the UDP port of rank 0. Aeron's own system properties configure it. */
    public static void main(String[] arguments) throws IOException {
        int rank = Integer.parseInt(arguments[0]);
        int port = Integer.parseInt(arguments[1]);
        var context = new MediaDriver.Context()
                .threadingMode(ThreadingMode.SHARED)
                .sharedIdleStrategy(new DriverIdle())
                .dirDeleteOnStart(true)
                .dirDeleteOnShutdown(true);
        try (MediaDriver driver = MediaDriver.launchEmbedded(context);
                Aeron aeron = Aeron.connect(new Aeron.Context().aeronDirectoryName(driver.aeronDirectoryName()))) {
            Subscription subscription = aeron.addSubscription(channel(port + rank), 1);
            ExclusivePublication publication = aeron.addExclusivePublication(channel(port + 1 - rank), 1);
            while (!publication.isConnected() || subscription.imageCount() == 0) {
                LockSupport.parkNanos(1_000_000);
            }
            new AeronNode(publication, subscription.imageAtIndex(0)).obey(rank);
        }
    }

    private static String channel(int port) {
        return "aeron:udp?endpoint=127.0.0.1:" + port;
    }

    private void obey(int rank) throws IOException {
        var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            String[] words = line.split(" ", -1);
            boolean stream = words[0].equals("stream");
            int bytes = Integer.parseInt(words[1]);
            long duration = Long.parseLong(words[2]) * 1_000_000;
            measuring = true;
            // Both drivers are awake before the clock starts.
            expect(8, 0);
            put(8, 0, true);
            take(1);
            if (rank == 0) {
                System.out.println("= " + (stream ? sendStream(bytes, duration) : sendEchoes(bytes, duration)));
            } else if (stream) {
                receiveStream(bytes);
            } else {
                returnEchoes(bytes);
            }
            // The driver has yet to send the last answer.
            LockSupport.parkNanos(rank * 2_000_000L);
            measuring = false;
        }
    }

    private String sendStream(int bytes, long duration) {
        long count = 0;
        long start = System.nanoTime();
        while (System.nanoTime() - start < duration) {
            count = sendBatch(bytes, count);
        }
        put(bytes, count++, true);
        expect(8, count);
        take(1);
        return count + " " + (System.nanoTime() - start);
    }

    private long sendBatch(int bytes, long first) {
        long count = first;
        for (int sent = 0; sent < BYTES_PER_CLOCK_READ; sent += bytes) {
            put(bytes, count++, false);
        }
        return count;
    }

    private void receiveStream(int bytes) {
        expect(bytes, 0);
        while (!ended) {
            take(FRAGMENTS_PER_POLL);
        }
        put(8, expected, true);
    }

    private String sendEchoes(int bytes, long duration) {
        expect(bytes, 0);
        int count = 0;
        long start = System.nanoTime();
        for (long before = start; !ended; count++) {
            put(bytes, count, before - start >= duration || count == MOST_ECHOES - 1);
            take(1);
            long after = System.nanoTime();
            trips[count] = after - before;
            before = after;
        }
        Arrays.sort(trips, 0, count);
        return trips[count / 2] + " " + trips[count * 99 / 100];
    }

    private void returnEchoes(int bytes) {
        expect(bytes, 0);
        while (!ended) {
            take(1);
            put(bytes, expected - 1, ended);
        }
    }

    private void expect(int bytes, long number) {
        expectedBytes = bytes;
        expected = number;
        ended = false;
    }

    private void take(int most) {
        while (in.poll(this, most) == 0) {
            Thread.yield();
        }
    }

    private static long stamp(long number, boolean last) {
        return number << 24 | (last ? LAST : 0);
    }

    private void put(int bytes, long number, boolean last) {
        while (out.tryClaim(bytes, claim) < 0) {
            Thread.yield();
        }
        long first = stamp(number, last);
        for (int i = 0; i < bytes / 8; i++) {
            claim.buffer().putLong(claim.offset() + 8 * i, first + i);
        }
        claim.commit();
    }

    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
        ended = buffer.getLong(offset) < 0;
        long first = stamp(expected++, ended);
        long wrong = length ^ expectedBytes;
        for (int i = 0; i < length / 8; i++) {
            wrong |= buffer.getLong(offset + 8 * i) ^ (first + i);
        }
        if (wrong != 0) {
            // Aeron would log an exception and go on.
            System.out.println("message " + (expected - 1) + " is wrong");
            System.exit(1);
        }
    }
}
