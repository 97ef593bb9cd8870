package dev.belay.service.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

class S3ContractTest extends StoreContract {
    private static final Duration LEASE = Duration.ofSeconds(2);

    private final Minio minio = Minio.shared();
    private final String bucket = minio.newBucket();
    private final String prefix = "in/" + bucket + "/";
    private final String address = "s3://" + bucket + "/" + prefix;

    @TempDir
    private Path spool;

    static Store open(String address, URI endpoint, Path spool) {
        return new S3Store(address, Minio.settings(endpoint), Minio.KEYS, spool, LEASE);
    }

    @Override
    Store newStore() {
        return open(address, minio.endpoint(), spool);
    }

    @Override
    List<String> whereabouts() {
        return List.of(address, minio.endpoint().toString());
    }

    @AfterEach
    void nothingIsUnfinishedOrOutsideThePrefix() {
        assertThat(minio.unfinished(bucket)).noneMatch(key -> key.startsWith(prefix));
        assertThat(minio.objects(bucket)).allMatch(key -> key.startsWith(prefix));
    }
}
