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
    /** For each rank; enough for a multipart upload. With more, the first test is a rough measurement. */
    private static final long BYTES = Long.getLong("belay.s3.mib", 9) << 20;

    private static final Minio MINIO = Minio.shared();
    private static final String BUCKET = MINIO.newBucket();

    private static LocalCluster cluster;
    private static Server node;

    @BeforeAll
    static void start() {
        cluster = Lab.cluster("s3", "--memory", "16GB", "--belay.lease=3s", "--belay.s3.endpoint=" + MINIO.endpoint())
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

    private static void time(String what, Runnable work) {
        long start = System.nanoTime();
        work.run();
        System.out.printf("2 x %d MiB: %d ms %s%n", BYTES >> 20, (System.nanoTime() - start) / 1_000_000, what);
    }

    private static List<String> objects(TestJob job) {
        return MINIO.objects(BUCKET).stream()
                .filter(key -> key.startsWith("site/jobs/" + job.name() + "/"))
                .toList();
    }

    @Test
    void aJobResumesFromTheBucketAlone() throws IOException {
        try (TestJob job = new TestJob(cluster, "lost")) {
            Ranks first = launch(job).fresh();
            for (int step = 1; step <= 3; step++) {
                String checkpoint = "checkpoint " + step;
                first.succeed("fill " + step);
                time("until durable", () -> first.succeed(checkpoint).await(DURABLE));
            }
            first.kill();
            node.process().kill();
            FileSystemUtils.deleteRecursively(node.home());

            node = cluster.startCoordinator("all");

            Ranks second = launch(job);
            // This also waits until the new coordinator has heard from every node.
            eventually().until(() -> job.status().incarnation() > 1);
            time("to restore", () -> assertThat(second.restore()).isEqualTo(3));
            second.verify(3);
            assertThat(job.restore().bytes().store()).isGreaterThanOrEqualTo(2 * BYTES);
            second.save(4, DURABLE);
        }
    }

    @Test
    void retentionLeavesOnlyWhatIsKeptAndDeletingTheJobNothing() {
        TestJob job = new TestJob(cluster, "kept").set("keep", 1);
        try (job) {
            launch(job).fresh().save(1, DURABLE).save(2, DURABLE).save(3, DURABLE);

            eventually()
                    .untilAsserted(() -> assertThat(objects(job))
                            .allMatch(key -> key.contains("_-3.") || key.endsWith(".record"))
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
