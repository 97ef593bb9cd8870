package dev.belay.service.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A real MinIO on loopback, which calls nothing outside and lives as long as this JVM. */
public final class Minio {
    private static final String USER = "belay-test";
    private static final String PASSWORD = "belay-test-password";
    private static final String REGION = "us-east-1";

    static final AwsCredentialsProvider KEYS =
            StaticCredentialsProvider.create(AwsBasicCredentials.create(USER, PASSWORD));

    private static Minio shared;

    private final Path directory = Files.createTempDirectory("belay-minio-");
    private final URI endpoint = URI.create("http://127.0.0.1:" + freePort());
    private final S3Client client = S3Clients.open(settings(endpoint), KEYS);
    private final Process process;

    private Minio() throws IOException {
        Path log = Files.createDirectories(Path.of("target/logs")).resolve("minio.log");
        var builder = new ProcessBuilder(
                program().toString(),
                "server",
                "--address",
                endpoint.getAuthority(),
                directory.resolve("data").toString());
        builder.environment().clear();
        builder.environment()
                .putAll(Map.of(
                        "HOME",
                        directory.toString(),
                        "MINIO_ROOT_USER",
                        USER,
                        "MINIO_ROOT_PASSWORD",
                        PASSWORD,
                        "MINIO_UPDATE",
                        "off",
                        "MINIO_BROWSER",
                        "off",
                        "MINIO_CALLHOME_ENABLE",
                        "off"));
        process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        Runtime.getRuntime().addShutdownHook(new Thread(this::end));
        await().atMost(Duration.ofSeconds(90))
                .failFast("MinIO ended: see " + log, () -> !process.isAlive())
                .ignoreExceptions()
                .untilAsserted(client::listBuckets);
    }

    public static synchronized Minio shared() {
        if (shared == null) {
            try {
                shared = new Minio();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return shared;
    }

    public URI endpoint() {
        return endpoint;
    }

    /** With these, the SDK asks nobody else for keys or a region. */
    public static Map<String, String> variables() {
        return Map.of(
                "AWS_ACCESS_KEY_ID", USER,
                "AWS_SECRET_ACCESS_KEY", PASSWORD,
                "AWS_REGION", REGION,
                "AWS_EC2_METADATA_DISABLED", "true");
    }

    public String newBucket() {
        String name = "b-" + UUID.randomUUID();
        client.createBucket(bucket -> bucket.bucket(name));
        return name;
    }

    public List<String> objects(String bucket) {
        return client.listObjectsV2Paginator(list -> list.bucket(bucket)).contents().stream()
                .map(S3Object::key)
                .toList();
    }

    /** The keys of the unfinished uploads in all buckets, which is what MinIO lists when it is given no prefix. */
    public List<String> unfinished(String bucket) {
        return client.listMultipartUploads(list -> list.bucket(bucket)).uploads().stream()
                .map(MultipartUpload::key)
                .toList();
    }

    /** Stops the process until the result is closed. Its sockets stay open, and say nothing. */
    public AutoCloseable freeze() throws IOException, InterruptedException {
        signal("-STOP");
        return () -> signal("-CONT");
    }

    S3Client client() {
        return client;
    }

    static S3Settings settings(URI endpoint) {
        return new S3Settings(endpoint, REGION, null);
    }

    private void signal(String signal) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("/bin/kill", signal, Long.toString(process.pid()))
                        .start()
                        .waitFor())
                .isZero();
    }

    private void end() {
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(directory.toFile());
    }

    public static int freePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static Path program() {
        return Stream.iterate(Path.of("").toAbsolutePath(), folder -> folder != null, Path::getParent)
                .map(folder -> folder.resolve("target/minio/bin/minio"))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("MinIO is not installed: run scripts/setup test"));
    }
}
