package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.Hello;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.rank.Result;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one process with two threads. One only reads, so that a death is seen at once. The other admits the process and
 * then works through its calls, which may wait for long.
 */
abstract sealed class CallServer implements RankConnection.Listener permits RankServer, ReaderServer {
    /** libbelay has one call under way, and sends at most a region table and its streams' last notes ahead of it. */
    private static final int MAX_CALLS_QUEUED = 4;

    /** A reader that pauses for this long gives back what was fetched ahead of it. */
    private static final Duration READER_PAUSE = Duration.ofSeconds(1);

    private static final Logger LOG = LoggerFactory.getLogger(CallServer.class);

    final LocalJob job;
    final RankConnection connection;
    final View view;

    private final BlockingQueue<Call> calls = new ArrayBlockingQueue<>(MAX_CALLS_QUEUED);
    private volatile boolean gone;
    private volatile boolean inCall = true;

    CallServer(LocalJob job, RankConnection connection, Hello hello) {
        this.job = job;
        this.connection = connection;
        this.view = new View(job, connection, hello.claim().tokenHash());
    }

    /** Welcomes the process and returns null, or returns why it is turned away. */
    abstract @Nullable Result admit() throws IOException, InterruptedException;

    /** Null for a call that is not answered. */
    abstract @Nullable Result answer(Call call) throws IOException, InterruptedException;

    /** The process has gone. On the reading thread, with the job's monitor held. */
    void hangUp(RankConnection.Farewell farewell) {}

    /** The last thing that the calling thread does, with the job's monitor held. */
    void release() {}

    final void serve() throws IOException {
        Thread caller = Thread.ofPlatform().name("belay-calls").daemon().start(this::answerCalls);
        RankConnection.Farewell farewell = RankConnection.Farewell.NONE;
        try {
            farewell = connection.listen(this);
        } finally {
            connection.shutdown();
            synchronized (job) {
                gone = true;
                hangUp(farewell);
                caller.interrupt();
            }
        }
    }

    /** Tells a process that waits for a result that the agent is alive. */
    final void reassure() {
        if (inCall) {
            connection.busy();
        }
    }

    @Override
    public void expect(long regionBytes, long streamBytes) {}

    @Override
    public void request(boolean stop) {}

    @Override
    public final void call(Call call) {
        if (!calls.offer(call)) {
            throw new IllegalArgumentException(this + " sends calls without waiting for their results");
        }
    }

    private void answerCalls() {
        try {
            Result refusal = admit();
            inCall = false;
            if (refusal != null) {
                connection.result(refusal);
            }
            while (refusal == null && !gone) {
                Call call = nextCall();
                inCall = true;
                Result result = answer(call);
                if (result != null) {
                    connection.result(result);
                }
                inCall = false;
            }
        } catch (IOException | InterruptedException e) {
            LOG.debug("Done with {}: {}", this, e.toString());
        } catch (RuntimeException e) {
            LOG.error("Serving {} failed", this, e);
        } finally {
            connection.shutdown();
            view.close();
            synchronized (job) {
                release();
                job.remove(this);
            }
        }
    }

    private Call nextCall() throws InterruptedException {
        Call call = view.isFetching() ? calls.poll(READER_PAUSE.toMillis(), TimeUnit.MILLISECONDS) : null;
        if (!(call instanceof Call.Read)) {
            view.rest();
        }
        return call != null ? call : calls.take();
    }
}
