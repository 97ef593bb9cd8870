package dev.belay.service.store;

import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * The {@code belay.s3.*} settings. What is null is left to the AWS SDK, which reads its own variables and files.
 *
 * @param pathStyle whether the bucket is named in the path and not in the host; by default, if there is an endpoint
 */
public record S3Settings(
        @Nullable URI endpoint,
        @Nullable String region,
        @Nullable Boolean pathStyle) {
    public S3Settings {
        if (endpoint != null
                && (endpoint.getHost() == null
                        || endpoint.getUserInfo() != null
                        || !String.valueOf(endpoint.getScheme()).matches("https?"))) {
            throw new IllegalArgumentException("belay.s3.endpoint must be http://HOST[:PORT] or https://HOST[:PORT]");
        }
        region = region == null || region.isBlank() ? null : region;
    }
}
