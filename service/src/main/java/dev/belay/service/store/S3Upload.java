package dev.belay.service.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.NoSuchUploadException;

/**
 * One PUT if the key fits in a part, and otherwise a multipart upload whose parts are sent as the caller appends.
 *
 * <p>MinIO finds unfinished uploads only by their whole key, never by a prefix. So an empty object, the <em>note</em>,
 * stands beside the key from before its upload begins until after it has ended. That is what a listing shows of a
 * writer that crashed.
 */
final class S3Upload implements Store.Upload {
    static final String NOTE = ".part";

    private static final Logger LOG = LoggerFactory.getLogger(S3Upload.class);
    /** AWS may take minutes to join the parts, and sends white space meanwhile. */
    private static final Duration COMPLETION = Duration.ofMinutes(10);

    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);

    private final S3Bucket bucket;
    private final S3Parts room;
    private final String key;
    private final String object;
    private final Map<String, String> writer = S3Bucket.newWriter("");
    private final List<Future<CompletedPart>> parts = new ArrayList<>();
    private final List<Thread> senders = new ArrayList<>();
    private final List<CompletedPart> sent = new ArrayList<>();
    private S3Parts.@Nullable Part filling;
    private @Nullable String id;
    private boolean noted;
    /** False after a failure too, as bytes may be missing then. */
    private boolean open = true;

    S3Upload(S3Bucket bucket, S3Parts room, String key) throws IOException {
        this.bucket = bucket;
        this.room = room;
        this.key = key;
        this.object = bucket.object(key);
    }

    @Override
    public void append(ByteBuffer bytes) throws IOException {
        enter();
        while (bytes.hasRemaining()) {
            if (filling != null && filling.full()) {
                send(filling);
            }
            if (filling == null) {
                filling = room.take();
            }
            filling.fill(bytes);
        }
        open = true;
    }

    @Override
    public void commit() throws IOException {
        enter();
        if (id == null) {
            bucket.putNew(key, filling == null ? RequestBody.empty() : filling.body());
            return;
        }
        send(Objects.requireNonNull(filling));
        while (sent.size() < parts.size()) {
            awaitNextPart();
        }
        try {
            bucket.call(
                    key,
                    s3 -> s3.completeMultipartUpload(complete -> complete.bucket(bucket.name())
                            .key(object)
                            .uploadId(id)
                            .ifNoneMatch("*")
                            .multipartUpload(upload -> upload.parts(sent))
                            .overrideConfiguration(bounds ->
                                    bounds.apiCallAttemptTimeout(COMPLETION).apiCallTimeout(COMPLETION))));
        } catch (IOException e) {
            bucket.requireWrittenBy(writer, key, e);
        }
    }

    /** Does not wait long for a service that is away: the tidying goes on alone, or is left to a collection. */
    @Override
    public void close() throws IOException {
        open = false;
        if (filling != null) {
            filling.close();
            filling = null;
        }
        if (noted) {
            noted = false;
            senders.forEach(Thread::interrupt);
            try {
                Thread.ofVirtual().name("belay-s3-tidy").start(this::tidy).join(CLOSE_PATIENCE);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Aborts every unfinished upload of a key. A retried start makes more than one. */
    static void abortAll(S3Bucket bucket, String key) throws IOException {
        String object = bucket.object(key);
        List<MultipartUpload> uploads =
                bucket.call(
                        key,
                        s3 -> s3
                                .listMultipartUploadsPaginator(
                                        list -> list.bucket(bucket.name()).prefix(object))
                                .uploads()
                                .stream()
                                .filter(upload -> upload.key().equals(object))
                                .toList());
        for (MultipartUpload upload : uploads) {
            try {
                bucket.call(
                        key,
                        s3 -> s3.abortMultipartUpload(
                                abort -> abort.bucket(bucket.name()).key(object).uploadId(upload.uploadId())));
            } catch (IOException e) {
                if (!(e.getCause() instanceof NoSuchUploadException)) {
                    throw e;
                }
            }
        }
    }

    private void enter() throws IOException {
        if (!open) {
            throw new IOException("the upload of " + key + " has ended");
        }
        open = false;
    }

    private void send(S3Parts.Part part) throws IOException {
        if (id == null) {
            begin();
        }
        while (sent.size() < parts.size() && parts.get(sent.size()).isDone()) {
            awaitNextPart();
        }
        try {
            room.turns.acquire();
        } catch (InterruptedException e) {
            throw S3Bucket.interrupted(key);
        }
        int number = parts.size() + 1;
        // Unlike the task, which a cancel may keep from ever running, the thread always gives back what it holds.
        FutureTask<CompletedPart> task = new FutureTask<>(() -> upload(number, part));
        senders.add(Thread.ofVirtual().name("belay-s3-part").start(() -> {
            try (part) {
                task.run();
            } catch (IOException e) {
                LOG.warn("Cannot close a part of {}: {}", key, e.toString());
            } finally {
                room.turns.release();
            }
        }));
        parts.add(task);
        filling = null;
    }

    private void begin() throws IOException {
        bucket.putNew(key + NOTE, RequestBody.empty());
        noted = true;
        id = bucket.call(
                        key,
                        s3 -> s3.createMultipartUpload(create ->
                                create.bucket(bucket.name()).key(object).metadata(writer)))
                .uploadId();
    }

    private CompletedPart upload(int number, S3Parts.Part part) {
        String tag = bucket.client()
                .uploadPart(
                        upload -> upload.bucket(bucket.name())
                                .key(object)
                                .uploadId(id)
                                .partNumber(number),
                        part.body())
                .eTag();
        return CompletedPart.builder().partNumber(number).eTag(tag).build();
    }

    private void awaitNextPart() throws IOException {
        sent.add(S3Bucket.await(key, parts.get(sent.size())));
    }

    private void tidy() {
        try {
            // A part that arrives after the abort may be kept, and charged for.
            for (Thread sender : senders) {
                sender.join();
            }
            abortAll(bucket, key);
            bucket.call(
                    key,
                    s3 -> s3.deleteObject(delete -> delete.bucket(bucket.name()).key(object + NOTE)));
        } catch (IOException | InterruptedException e) {
            LOG.warn("What the upload of {} left stays until a collection: {}", key, e.getMessage());
        }
    }
}
