package dev.belay.service.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/**
 * A coordinator's claim on an S3 store: one key, which its holder keeps rewriting, each time on condition that it is
 * still the version that it wrote last. Another may take a key that is empty, or that it has watched stay the same for
 * a whole term. No two clocks are ever compared.
 */
final class S3Lease implements Closeable {
    static final String KEY = "coordinator.lease";
    static final Duration TERM = Duration.ofSeconds(10);

    private static final Logger LOG = LoggerFactory.getLogger(S3Lease.class);
    private static final Duration ATTEMPT = Duration.ofSeconds(3);
    private static final Duration CALL = Duration.ofSeconds(8);
    /** Each write that is refused because an earlier one of ours landed late costs one. */
    private static final int WRITES = 3;

    private final S3Bucket bucket;
    private final Duration term;
    private final String holder;
    private final Thread renewer =
            Thread.ofPlatform().name("belay-s3-lease").daemon().unstarted(this::keep);

    /** The key's ETag; null if there is no key. */
    private @Nullable String version;

    private volatile long safeUntil = System.nanoTime();
    private volatile boolean lost;
    private volatile boolean closed;

    private S3Lease(S3Bucket bucket, Duration term, long claimant, @Nullable String version) {
        this.holder = claimant + "/" + UUID.randomUUID() + "/";
        this.bucket = bucket;
        this.term = term;
        this.version = version;
    }

    /** Null if another claimant has it and is alive. Takes a term if that has died. */
    static @Nullable S3Lease tryTake(S3Bucket bucket, Duration term, long claimant) throws IOException {
        HeadObjectResponse seen = look(bucket);
        long end = System.nanoTime() + term.toNanos();
        if (isAnothers(seen, claimant)) {
            LOG.info("Waiting up to {} s to see if the store's last coordinator is alive", term.toSeconds());
        }
        while (seen != null && isAnothers(seen, claimant) && System.nanoTime() - end < 0) {
            try {
                Thread.sleep(term.dividedBy(20));
            } catch (InterruptedException e) {
                throw S3Bucket.interrupted(KEY);
            }
            String before = seen.eTag();
            seen = look(bucket);
            if (seen != null && isAnothers(seen, claimant) && !seen.eTag().equals(before)) {
                return null;
            }
        }
        S3Lease lease = new S3Lease(bucket, term, claimant, seen == null ? null : seen.eTag());
        if (!lease.write(true)) {
            return null;
        }
        lease.renewer.start();
        return lease;
    }

    /** Returns only if nobody else can have the store yet. A lease that ran out is renewed, if it was not taken. */
    void require() throws IOException {
        if (!lost && !closed && System.nanoTime() - safeUntil >= 0) {
            renew();
            if (!lost && !closed && System.nanoTime() - safeUntil >= 0) {
                throw new IOException("it answers too slowly for this coordinator to keep its lease");
            }
        }
        if (lost) {
            throw new IOException("another coordinator has taken it over. Stop this one");
        }
    }

    /** Empties the key, so that the next coordinator need not wait. */
    @Override
    public void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        renewer.interrupt();
        synchronized (this) {
            if (!lost) {
                write(false);
            }
        }
    }

    private void keep() {
        while (!lost && !closed) {
            try {
                Thread.sleep(term.dividedBy(4));
                renew();
            } catch (IOException e) {
                LOG.debug("Cannot renew the lease on the store: {}", e.getMessage());
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    private synchronized void renew() throws IOException {
        if (!lost && !closed && !write(true)) {
            lost = true;
            LOG.error("Another coordinator has taken over the store. This one no longer writes or deletes; stop it");
        }
    }

    /** False if the key is another's. */
    private synchronized boolean write(boolean hold) throws IOException {
        for (int i = 0; i < WRITES; i++) {
            long start = System.nanoTime();
            Map<String, String> writer = S3Bucket.newWriter(holder);
            try {
                // An ETag may be a hash of the content, so no content is ever repeated.
                version = put(hold ? UUID.randomUUID().toString() : "", writer, version);
            } catch (FileAlreadyExistsException | NoSuchFileException e) {
                HeadObjectResponse seen = look(bucket);
                if (seen != null && !S3Bucket.writerOf(seen).startsWith(holder)) {
                    return false;
                }
                version = seen == null ? null : seen.eTag();
                if (seen == null || !writer.containsValue(S3Bucket.writerOf(seen))) {
                    continue;
                }
            }
            // The rest of the term is for a request that has been let through to arrive.
            safeUntil = start + term.toNanos() * 3 / 4;
            return true;
        }
        throw new IOException("the service keeps refusing conditional writes of " + KEY);
    }

    private String put(String content, Map<String, String> writer, @Nullable String expected) throws IOException {
        String object = bucket.object(KEY);
        return bucket.call(
                        KEY,
                        s3 -> s3.putObject(
                                put -> put.bucket(bucket.name())
                                        .key(object)
                                        .metadata(writer)
                                        .ifMatch(expected)
                                        .ifNoneMatch(expected == null ? "*" : null)
                                        .overrideConfiguration(bounds -> bounds.apiCallAttemptTimeout(ATTEMPT)
                                                .apiCallTimeout(CALL)),
                                RequestBody.fromString(content)))
                .eTag();
    }

    private static boolean isAnothers(@Nullable HeadObjectResponse key, long claimant) {
        return key != null && key.contentLength() > 0 && !S3Bucket.writerOf(key).startsWith(claimant + "/");
    }

    private static @Nullable HeadObjectResponse look(S3Bucket bucket) throws IOException {
        try {
            return bucket.head(KEY);
        } catch (NoSuchFileException e) {
            return null;
        }
    }
}
