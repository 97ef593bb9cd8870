package dev.belay.service.store;

import java.time.Duration;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.AbortedException;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.regions.providers.AwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.SystemSettingsRegionProvider;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.retries.api.RetryStrategy;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** How the SDK's client is set up: its bounds and its retries. */
final class S3Clients {
    /** Above the parts in flight and a restore's readers together, so the lease never waits for a connection. */
    private static final int CONNECTIONS = 128;

    private static final int ATTEMPTS = 6;
    private static final Duration CONNECT = Duration.ofSeconds(5);
    private static final Duration SILENCE = Duration.ofSeconds(20);
    /** A socket has no timeout for writes, so this is what ends a request that the service has stopped reading. */
    private static final Duration ATTEMPT = Duration.ofSeconds(60);

    private static final Duration CALL = Duration.ofMinutes(2);

    private S3Clients() {}

    /** Makes no request. */
    static S3Client open(S3Settings settings, AwsCredentialsProvider credentials) {
        return S3Client.builder()
                .region(region(settings))
                .endpointOverride(settings.endpoint())
                .forcePathStyle(settings.pathStyle() != null ? settings.pathStyle() : settings.endpoint() != null)
                .credentialsProvider(explaining(credentials))
                // TLS guards a body, or without TLS its signature does. Many services refuse checksum trailers.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .addPlugin(LegacyMd5Plugin.create())
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
                .httpClientBuilder(Apache5HttpClient.builder()
                        .maxConnections(CONNECTIONS)
                        .connectionTimeout(CONNECT)
                        .socketTimeout(SILENCE))
                .overrideConfiguration(client -> client.retryStrategy(retries())
                        .apiCallAttemptTimeout(ATTEMPT)
                        .apiCallTimeout(CALL))
                .build();
    }

    private static Region region(S3Settings settings) {
        if (settings.region() != null) {
            return Region.of(settings.region());
        }
        // The default chain ends at EC2's metadata, which knows nothing of a service with its own endpoint.
        AwsRegionProviderChain chain = settings.endpoint() == null
                ? new DefaultAwsRegionProviderChain()
                : new AwsRegionProviderChain(
                        new SystemSettingsRegionProvider(), new AwsProfileRegionProvider(), () -> Region.US_EAST_1);
        try {
            return chain.getRegion();
        } catch (SdkClientException e) {
            throw new IllegalArgumentException(
                    "an S3 store needs belay.s3.region or AWS_REGION, or belay.s3.endpoint if it is not at AWS", e);
        }
    }

    private static AwsCredentialsProvider explaining(AwsCredentialsProvider credentials) {
        return () -> {
            try {
                return credentials.resolveCredentials();
            } catch (SdkClientException e) {
                throw new S3Failures.NoCredentials(e);
            }
        };
    }

    private static RetryStrategy retries() {
        BackoffStrategy backoff =
                BackoffStrategy.exponentialDelayHalfJitter(Duration.ofMillis(100), Duration.ofSeconds(5));
        return AwsRetryStrategy.standardRetryStrategy().toBuilder()
                .maxAttempts(ATTEMPTS)
                .backoffStrategy(backoff)
                // With the breaker, a burst of failed reads would leave a flush without retries.
                .circuitBreakerEnabled(false)
                .retryOnException(S3Clients::passes)
                .build();
    }

    /** Beyond what the SDK retries: a reply that broke off as it was parsed, and conditional writes that met. */
    private static boolean passes(Throwable failure) {
        return failure instanceof S3Exception refusal
                ? S3Failures.code(refusal).equals("ConditionalRequestConflict")
                : failure instanceof SdkClientException && !(failure instanceof AbortedException);
    }
}
