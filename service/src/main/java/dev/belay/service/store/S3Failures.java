package dev.belay.service.store;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Turns what the SDK throws into what {@link Store} promises, with the cure where there is one. */
final class S3Failures {
    static final class NoCredentials extends RuntimeException {
        NoCredentials(SdkClientException cause) {
            super(cause);
        }
    }

    private S3Failures() {}

    /** A {@link NoSuchFileException} from here does not yet say that the store is there. */
    static IOException translate(String key, RuntimeException failure) {
        return switch (failure) {
            case S3Exception refusal -> refused(key, refusal);
            case NoCredentials e ->
                new IOException(
                        "found no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give this process"
                                + " an AWS profile or role",
                        e);
            case SdkClientException e ->
                new IOException(
                        "cannot be reached: " + e.rawMessage() + ". Check the service, the network and"
                                + " belay.s3.endpoint",
                        e);
            default -> new IOException("a request for " + key + " failed: " + failure, failure);
        };
    }

    /** Empty if the reply had no body of S3's, as that to a HEAD never has. */
    static String code(S3Exception refusal) {
        return refusal.awsErrorDetails() == null
                ? ""
                : Objects.requireNonNullElse(refusal.awsErrorDetails().errorCode(), "");
    }

    private static IOException refused(String key, S3Exception refusal) {
        // These statuses have one meaning each, which holds even if the reply's body broke off.
        String code = switch (refusal.statusCode()) {
            case 412 -> "PreconditionFailed";
            case 416 -> "InvalidRange";
            default -> code(refusal);
        };
        IOException failure = switch (code) {
            case "NoSuchKey" -> new NoSuchFileException(key);
            case "PreconditionFailed" -> new FileAlreadyExistsException(key);
            case "InvalidRange" -> new EOFException(key + " ends before the bytes that were asked for");
            case "NoSuchBucket" -> new IOException("the bucket does not exist. Create it, or correct --store");
            default ->
                new IOException("the service answered " + (refusal.statusCode() + " " + code).strip() + " for " + key
                        + cure(code, refusal));
        };
        failure.initCause(refusal);
        return failure;
    }

    private static String cure(String code, S3Exception refusal) {
        return switch (code) {
            case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken" ->
                ". Check the credentials, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            case "AccessDenied" -> ". The credentials need to list, read, write and delete there, and to abort uploads";
            case "PermanentRedirect", "AuthorizationHeaderMalformed" -> ". Set belay.s3.region to the bucket's";
            case "RequestTimeTooSkewed" -> ". Set this node's clock";
            case "" -> ". Check the credentials, and that belay.s3.endpoint is an S3 service";
            default -> ": " + refusal.awsErrorDetails().errorMessage();
        };
    }
}
