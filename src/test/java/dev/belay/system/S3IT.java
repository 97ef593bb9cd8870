package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.service.store.Minio;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;

/** One server, coordinator and agent, whose store is in a real MinIO. */
class S3IT {
    /** Each rank's pack is a multipart upload. */
    private static final long BYTES = (9 << 20) + 1;

    private static final Minio MINIO = Minio.shared();
    private static final String BUCKET = MINIO.newBucket();

    private static LocalCluster cluster;
    private static Server node;

    @BeforeAll
    static void start() {
        cluster = Lab.cluster("s3", "--memory", "512MB", "--belay.lease=3s", "--belay.s3.endpoint=" + MINIO.endpoint())
                .useStore("s3://" + BUCKET + "/site", Minio.variables());
        node = cluster.startCoordinator("all");
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    private static Ranks launch(TestJob job) {
        return job.launch(node, node).protect("state", BYTES);
    }

    private static List<String> objects(TestJob job) {
        return MINIO.objects(BUCKET).stream()
                .filter(key -> key.startsWith("site/jobs/" + job.name() + "/"))
                .toList();
    }

    @Test
    void aJobResumesFromTheBucketAlone() throws IOException {
        try (TestJob job = new TestJob(cluster, "lost")) {
            launch(job).fresh().save(1, DURABLE).save(2, DURABLE).kill();
            node.process().kill();
            FileSystemUtils.deleteRecursively(node.home());

            node = cluster.startCoordinator("all");

            Ranks ranks = launch(job).resume(2);
            assertThat(job.restore().bytes().store()).isGreaterThanOrEqualTo(2 * BYTES);
            ranks.save(3, DURABLE);
        }
    }

    @Test
    void retentionLeavesOnlyWhatIsKeptAndDeletingTheJobNothing() {
        TestJob job = new TestJob(cluster, "kept").set("keep", 1);
        try (job) {
            launch(job).fresh().save(1, DURABLE).save(2, DURABLE).save(3, DURABLE);

            eventually()
                    .untilAsserted(() -> assertThat(objects(job))
                            .allMatch(key -> key.contains("_-3."))
                            .noneMatch(key -> key.endsWith(".part"))
                            .filteredOn(key -> key.endsWith(".manifest"))
                            .hasSize(1));
        }
        eventually().untilAsserted(() -> assertThat(objects(job)).isEmpty());
        assertThat(MINIO.unfinished(BUCKET)).isEmpty();
    }

    @Test
    void aJobRunsOnWhileTheServiceIsFrozen() throws Exception {
        try (TestJob job = new TestJob(cluster, "frozen")) {
            Ranks ranks = launch(job).fresh().save(1, DURABLE);

            try (AutoCloseable frozen = MINIO.freeze()) {
                for (int step = 2; step <= 4; step++) {
                    ranks.succeed("fill " + step).succeed("checkpoint " + step);
                }
                assertThat(job.status().lastDurable().step()).isEqualTo(1);
            }

            ranks.await(DURABLE).kill();
            launch(job).resume(4);
        }
    }
}
