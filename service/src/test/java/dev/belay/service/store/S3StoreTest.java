package dev.belay.service.store;

import static dev.belay.service.store.StoreContract.LARGE;
import static dev.belay.service.store.StoreContract.MIB;
import static dev.belay.service.store.StoreContract.append;
import static dev.belay.service.store.StoreContract.assertHolds;
import static dev.belay.service.store.StoreContract.assertSameBytes;
import static dev.belay.service.store.StoreContract.assertUnreachable;
import static dev.belay.service.store.StoreContract.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.belay.service.store.FlakyProxy.Fault;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;

/** What only an S3 store meets: a network, credentials and a lease. */
@Timeout(120)
class S3StoreTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Minio minio = Minio.shared();
    private final String bucket = minio.newBucket();
    private final String address = "s3://" + bucket;
    /** No other test has it, as MinIO lists the unfinished uploads of all buckets together. */
    private final String pack = "a/" + bucket;

    @TempDir
    private Path spool;

    private FlakyProxy proxy;
    private Store direct;
    private Store flaky;

    @BeforeEach
    void start() throws IOException {
        proxy = new FlakyProxy(minio.endpoint());
        direct = S3ContractTest.open(address, minio.endpoint(), spool);
        flaky = S3ContractTest.open(address, proxy.endpoint(), spool);
        StoreMarker.create(direct);
    }

    @AfterEach
    void stop() throws IOException {
        proxy.close();
    }

    private Store as(AwsCredentialsProvider credentials) {
        return new S3Store(address, Minio.settings(minio.endpoint()), credentials, spool, S3Lease.TERM);
    }

    @ParameterizedTest
    @EnumSource(names = {"BUSY", "DROP_REQUEST", "DROP_REPLY", "CUT_REPLY"})
    void everyRequestSurvivesAFault(Fault fault) throws IOException {
        byte[] content = random(LARGE, 1);
        ByteBuffer range = ByteBuffer.allocate(MIB);
        proxy.spoilFirstTries(fault);

        try (Closeable claim = flaky.tryClaim(2)) {
            assertThat(claim).isNotNull();
            flaky.put(pack, content);
            flaky.put("a/small", new byte[] {1, 2});
            flaky.read(pack, 5, range);

            assertSameBytes(range.flip(), ByteBuffer.wrap(content, 5, MIB));
            assertHolds(flaky, pack, content);
            assertThat(flaky.list("a/")).containsExactly(pack, "a/small");
            flaky.delete(List.of(pack, "a/small"));
        }
        assertThat(direct.list("a/")).isEmpty();
        assertThat(minio.unfinished(bucket)).doesNotContain(pack);
        assertThat(proxy.faults).hasValueGreaterThan(15);
    }

    @Test
    void aPartThatNeverArrivesFailsItsUploadForGood() throws IOException {
        proxy.spoil(request -> request.contains("partNumber=2") ? Fault.DROP_REQUEST : Fault.NONE);

        try (Store.Upload upload = flaky.create(pack)) {
            append(upload, new byte[LARGE]);
            assertThatIOException()
                    .isThrownBy(upload::commit)
                    .withMessageContainingAll("cannot be reached", "belay.s3.endpoint");
            assertThatIOException().isThrownBy(upload::commit).withMessageContaining("has ended");
        }

        assertThat(direct.list("a/")).isEmpty();
        assertThat(minio.unfinished(bucket)).doesNotContain(pack);
    }

    @Test
    void deletingWhatACrashedWriterLeftAbortsItsUpload() throws IOException {
        try (Store.Upload crashed = flaky.create(pack)) {
            append(crashed, new byte[LARGE]);
            assertThat(minio.unfinished(bucket)).contains(pack);

            direct.delete(direct.list("a/"));

            assertThat(minio.unfinished(bucket)).doesNotContain(pack);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptEndsAWaitForASilentService(boolean writing) throws Exception {
        proxy.spoil(request -> request.contains(writing ? "partNumber" : "GET") ? Fault.SILENCE : Fault.NONE);
        FutureTask<Boolean> call = new FutureTask<>(() -> {
            assertThatIOException()
                    .isThrownBy(() -> flaky.put(pack, new byte[LARGE]))
                    .isExactlyInstanceOf(InterruptedIOException.class);
            return Thread.interrupted();
        });
        Thread caller = Thread.ofPlatform().start(call);
        await().atMost(PATIENCE).until(() -> proxy.silent.get() == (writing ? 2 : 1));

        caller.interrupt();

        assertThat(call.get()).as("still interrupted").isTrue();
        await().atMost(PATIENCE)
                .until(() -> proxy.silent.get() == 0 && direct.list("a/").isEmpty());
        assertThat(proxy.faults).as("requests, with retries").hasValue(writing ? 2 : 1);
    }

    @Test
    void writersBeyondTheMemoryUseFilesAndNeverWaitForIdleOnes() throws IOException {
        Path files = spool.resolve("files");
        Store store = S3ContractTest.open(address, minio.endpoint(), files);
        List<Store.Upload> idle = new ArrayList<>();
        for (int i = 0; i < 64; i++) {
            assertThat(Files.exists(files)).isEqualTo(i > S3Parts.IN_MEMORY);
            idle.add(store.create("idle/" + i));
            append(idle.get(i), random(1000, i));
        }
        byte[] content = random(2 * LARGE, 64);

        store.put(pack, content);

        assertHolds(store, pack, content);
        assertThat(files).isEmptyDirectory();
        for (int i = 0; i < idle.size(); i++) {
            try (Store.Upload upload = idle.get(i)) {
                upload.commit();
            }
            assertHolds(store, "idle/" + i, random(1000, i));
        }
    }

    @Test
    void aWrongBucketKeyOrEndpointSaysWhatToDo() throws IOException {
        Store noBucket = S3ContractTest.open("s3://no-such-bucket/x", minio.endpoint(), spool);
        assertThatIOException().isThrownBy(() -> StoreMarker.read(noBucket)).withMessageContaining("Create it");
        assertUnreachable(noBucket, "the bucket does not exist");
        assertUnreachable(as(() -> AwsBasicCredentials.create("someone", "else")), "Check the credentials");
        assertUnreachable(
                as(() -> {
                    throw SdkClientException.create("none");
                }),
                "set AWS_ACCESS_KEY_ID");

        proxy.close();
        assertThatIOException()
                .isThrownBy(() -> StoreMarker.read(flaky))
                .isNotInstanceOf(NoSuchFileException.class)
                .withMessageContainingAll("cannot be reached", "belay.s3.endpoint");
    }

    @Test
    void theDocumentedPermissionsSufficeAndAKeyThatIsNotDeletedIsAnError() throws IOException {
        String policy = """
                {"Version": "2012-10-17", "Statement": [
                  {"Effect": "Allow", "Principal": "*", "Resource": "arn:aws:s3:::BUCKET",
                   "Action": ["s3:ListBucket", "s3:ListBucketMultipartUploads"]},
                  {"Effect": "Allow", "Principal": "*", "Resource": "arn:aws:s3:::BUCKET/*",
                   "Action": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]},
                  {"Effect": "Deny", "Principal": "*", "Resource": "arn:aws:s3:::BUCKET/a/held",
                   "Action": "s3:DeleteObject"}]}
                """.replace("BUCKET", bucket);
        minio.client().putBucketPolicy(put -> put.bucket(bucket).policy(policy));
        Store store = as(AnonymousCredentialsProvider.create());
        store.put(pack, new byte[LARGE]);
        store.put("a/held", new byte[1]);
        try (Store.Upload dropped = store.create("a/dropped")) {
            append(dropped, new byte[LARGE]);
        }

        assertThatIOException()
                .isThrownBy(() -> store.deleteAll("a/", () -> {}))
                .withMessageContainingAll("1 of 2", "a/held", "AccessDenied");
        assertThat(store.list("a/")).containsExactly("a/held");
    }

    @Test
    void aCoordinatorThatWasCutOffAndReplacedChangesNothing() throws IOException {
        direct.put("a/key", new byte[1]);
        try (Closeable old = flaky.tryClaim(2)) {
            proxy.spoil(request -> request.contains(S3Lease.KEY) ? Fault.DROP_REQUEST : Fault.NONE);
            // A renewal that was already on its way costs one try.
            try (Closeable next = await().atMost(PATIENCE).until(() -> direct.tryClaim(4), Objects::nonNull)) {
                proxy.spoil(_ -> Fault.NONE);

                assertThatIOException()
                        .isThrownBy(() -> flaky.delete(List.of("a/key")))
                        .withMessageContaining("another coordinator");
                assertThatIOException().isThrownBy(() -> flaky.deleteAll("a/", () -> {}));
                assertThatIOException().isThrownBy(() -> flaky.put("a/new", new byte[1]));
                old.close();
                assertThat(direct.list("a/")).containsExactly("a/key");
                assertThat(flaky.tryClaim(3)).isNull();
            }
        }
    }

    @Test
    void aLeaseThatRanOutButWasNotTakenIsKept() throws IOException {
        try (Closeable claim = flaky.tryClaim(2)) {
            proxy.spoil(request -> request.contains(S3Lease.KEY) ? Fault.DROP_REPLY : Fault.NONE);
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThatIOException().isThrownBy(() -> flaky.delete(List.of("a/key"))));

            proxy.spoil(_ -> Fault.NONE);

            flaky.put("a/key", new byte[1]);
            assertThat(direct.tryClaim(3)).isNull();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3://", "s3:/bucket", "s3://Bucket", "s3://bucket//x", "s3://bucket/../x", "s3://a:1/x"})
    void aBadAddressIsRefused(String bad) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> S3ContractTest.open(bad, minio.endpoint(), spool))
                .withMessageContaining("s3://BUCKET/PREFIX");
    }

    @Test
    void anEndpointNeedsAScheme() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Minio.settings(URI.create("localhost:9000")))
                .withMessageContaining("belay.s3.endpoint");
    }
}
