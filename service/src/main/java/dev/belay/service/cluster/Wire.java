package dev.belay.service.cluster;

import com.fasterxml.jackson.annotation.JsonInclude;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * How reports and orders are written. A rolling upgrade has two releases speak to each other, so a field that the reader
 * does not know is passed over.
 */
public final class Wire {
    /** Raised when an older peer would misread reports or orders. */
    public static final int PROTOCOL = 1;

    /** The request header that has an agent's protocol, so that it is known before anything is decoded. */
    public static final String PROTOCOL_HEADER = "Belay-Protocol";

    /** The response header that tells an agent which start of a coordinator has taken its report. */
    public static final String TERM_HEADER = "Belay-Term";

    public static final JsonMapper MAPPER = JsonMapper.builder(
                    // Ranks and sessions are keys, and a table of every key would be copied for each report.
                    JsonFactory.builder()
                            .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                            .build())
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .changeDefaultPropertyInclusion(all -> all.withValueInclusion(JsonInclude.Include.NON_NULL))
            .build();

    private Wire() {}
}
