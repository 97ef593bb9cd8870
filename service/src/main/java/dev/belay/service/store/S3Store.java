package dev.belay.service.store;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Error;

/**
 * Keys as objects under a prefix of a bucket. The service must have conditional writes, and show each write and delete
 * to the next read and listing.
 *
 * <p>A mistyped prefix looks like an empty store, so no write, listing or missing key is believed unless the store's
 * marker is there.
 */
public final class S3Store implements Store {
    private static final Pattern ADDRESS = Pattern.compile("s3://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])(?:/(.*?))?/?");
    private static final Pattern CONTENT_RANGE = Pattern.compile("bytes (\\d{1,18})-\\d+/(\\d{1,18})");
    private static final int DELETES_PER_REQUEST = 1000;
    private static final int RANGE_BYTES = 1 << 20;
    private static final int SPARE_LANDINGS = 32;

    private final S3Bucket bucket;
    private final S3Parts parts;
    private final Duration leaseTerm;
    /** Reused, because a restore that allocated one for each chunk would keep the collector pausing the agent. */
    private final Queue<byte[]> landings = new ArrayBlockingQueue<>(SPARE_LANDINGS);

    private volatile @Nullable S3Lease lease;

    /**
     * Does not contact the service. Throws {@link IllegalArgumentException} with a sentence.
     *
     * @param address {@code s3://bucket} or {@code s3://bucket/prefix}
     * @param spool a local directory, for the parts that find no room in memory
     */
    public static Store open(String address, S3Settings settings, Path spool) {
        return new S3Store(
                address, settings, DefaultCredentialsProvider.builder().build(), spool, S3Lease.TERM);
    }

    S3Store(String address, S3Settings settings, AwsCredentialsProvider credentials, Path spool, Duration leaseTerm) {
        Matcher matcher = ADDRESS.matcher(address);
        String prefix = matcher.matches() ? matcher.group(2) : "/";
        String root = prefix == null || prefix.isEmpty() ? "" : prefix + "/";
        if (!root.isEmpty() && !S3Bucket.isPlain(root)) {
            throw new IllegalArgumentException("an S3 store is s3://BUCKET or s3://BUCKET/PREFIX, not " + address);
        }
        this.bucket = new S3Bucket(S3Clients.open(settings, credentials), matcher.group(1), root);
        this.parts = new S3Parts(spool);
        this.leaseTerm = leaseTerm;
    }

    @Override
    public Upload create(String key) throws IOException {
        if (!key.equals(StoreMarker.KEY)) {
            requireMarker();
        }
        requireLease();
        return new S3Upload(bucket, parts, key);
    }

    @Override
    public byte[] get(String key) throws IOException {
        String object = bucket.object(key);
        try {
            return bucket.call(
                            key,
                            s3 -> s3.getObjectAsBytes(
                                    get -> get.bucket(bucket.name()).key(object)))
                    .asByteArrayUnsafe();
        } catch (NoSuchFileException e) {
            if (!key.equals(StoreMarker.KEY)) {
                requireMarker();
            }
            throw e;
        }
    }

    @Override
    public void read(String key, long offset, ByteBuffer into) throws IOException {
        // The caller's memory may be confined to its thread, and the request runs on another.
        byte[] landing = Objects.requireNonNullElseGet(landings.poll(), () -> new byte[RANGE_BYTES]);
        for (long at = offset; into.hasRemaining(); ) {
            int wanted = Math.min(into.remaining(), RANGE_BYTES);
            int count = range(key, at, landing, wanted);
            at += count;
            if (count < wanted) {
                throw new EOFException(key + " ends at byte " + at);
            }
            into.put(landing, 0, count);
        }
        // Never after a failure: an interrupted request may still write to it.
        landings.offer(landing);
    }

    @Override
    public String stamp(String key) throws IOException {
        try {
            HeadObjectResponse object = bucket.head(key);
            return object.eTag().replace("\"", "") + "@" + object.lastModified().getEpochSecond();
        } catch (NoSuchFileException e) {
            requireMarker();
            throw e;
        }
    }

    @Override
    public List<String> list(String prefix) throws IOException {
        SortedSet<String> names = new TreeSet<>();
        for (String name : names(prefix, "/")) {
            // Consoles make an empty object for a folder.
            if (!name.equals(prefix)) {
                names.add(name.endsWith("/") ? name.substring(0, name.length() - 1) : name);
            }
        }
        return List.copyOf(names);
    }

    @Override
    public void delete(Collection<String> keys) throws IOException {
        List<String> all = List.copyOf(keys);
        for (int from = 0; from < all.size(); from += DELETES_PER_REQUEST) {
            deleteBatch(all.subList(from, Math.min(all.size(), from + DELETES_PER_REQUEST)));
        }
    }

    @Override
    public void deleteAll(String prefix, Runnable fence) throws IOException {
        var names = names(prefix, null);
        fence.run();
        delete(names);
    }

    @Override
    public @Nullable Closeable tryClaim(long claimant) throws IOException {
        requireMarker();
        S3Lease taken = S3Lease.tryTake(bucket, leaseTerm, claimant);
        if (taken != null) {
            lease = taken;
        }
        return taken;
    }

    @Override
    public String toString() {
        return ("s3://" + bucket.name() + "/" + bucket.root()).replaceFirst("/$", "");
    }

    /** Returns how many bytes came, which is fewer than were asked for if the key ends. */
    private int range(String key, long offset, byte[] into, int length) throws IOException {
        String object = bucket.object(key);
        try {
            return bucket.call(
                    key,
                    s3 -> s3.getObject(
                            get -> get.bucket(bucket.name())
                                    .key(object)
                                    .range("bytes=" + offset + "-" + (offset + length - 1)),
                            (reply, body) -> receive(reply, body, offset, into, length)));
        } catch (NoSuchFileException e) {
            requireMarker();
            throw e;
        }
    }

    /** Only the reply's own header may say that the key is short. A body that is short has broken off. */
    private static int receive(GetObjectResponse reply, InputStream body, long offset, byte[] into, int length) {
        Matcher range = CONTENT_RANGE.matcher(String.valueOf(reply.contentRange()));
        if (!range.matches() || Long.parseLong(range.group(1)) != offset) {
            throw RetryableException.create("it sent another range than was asked for");
        }
        int count = Math.clamp(Long.parseLong(range.group(2)) - offset, 0, length);
        try {
            if (body.readNBytes(into, 0, count) < count) {
                throw new EOFException("too few bytes");
            }
            return count;
        } catch (IOException e) {
            throw RetryableException.create("a reply broke off: " + e.getMessage(), e);
        }
    }

    /** Keys, and with a delimiter the longer prefixes. */
    private List<String> names(String prefix, @Nullable String delimiter) throws IOException {
        String start = bucket.object(prefix);
        List<String> names = new ArrayList<>();
        String next = null;
        do {
            String token = next;
            ListObjectsV2Response page = bucket.call(
                    prefix,
                    s3 -> s3.listObjectsV2(list -> list.bucket(bucket.name())
                            .prefix(start)
                            .delimiter(delimiter)
                            .continuationToken(token)));
            // The SDK takes a reply without a body for a listing of nothing.
            if (page.isTruncated() == null || (page.isTruncated() && page.nextContinuationToken() == null)) {
                throw new IOException("the service sent an incomplete listing of " + prefix);
            }
            page.contents().forEach(object -> names.add(keyOf(object.key())));
            page.commonPrefixes().forEach(longer -> names.add(keyOf(longer.prefix())));
            next = page.isTruncated() ? page.nextContinuationToken() : null;
        } while (next != null);
        requireMarker();
        return names;
    }

    private void deleteBatch(List<String> keys) throws IOException {
        List<ObjectIdentifier> objects = new ArrayList<>();
        for (String key : keys) {
            objects.add(ObjectIdentifier.builder().key(bucket.object(key)).build());
            if (key.endsWith(S3Upload.NOTE)) {
                requireLease();
                S3Upload.abortAll(bucket, key.substring(0, key.length() - S3Upload.NOTE.length()));
            }
        }
        requireLease();
        List<S3Error> errors = bucket.call(
                        keys.getFirst(),
                        s3 -> s3.deleteObjects(delete -> delete.bucket(bucket.name())
                                .delete(batch -> batch.objects(objects).quiet(true))))
                .errors();
        if (!errors.isEmpty()) {
            S3Error first = errors.getFirst();
            throw new IOException("could not delete " + errors.size() + " of " + keys.size() + " keys; for "
                    + keyOf(first.key()) + " the service answered " + first.code() + ": " + first.message());
        }
    }

    private String keyOf(String object) {
        return object.substring(bucket.root().length());
    }

    /** By GET, because the reply to a HEAD is the same for a missing bucket as for a missing key. */
    private void requireMarker() throws IOException {
        try {
            get(StoreMarker.KEY);
        } catch (NoSuchFileException e) {
            throw new IOException(
                    "cannot be reached: its marker " + StoreMarker.KEY + " is not there. Is the prefix right?", e);
        }
    }

    private void requireLease() throws IOException {
        S3Lease held = lease;
        if (held != null) {
            held.require();
        }
    }
}
