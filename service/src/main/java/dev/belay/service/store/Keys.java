package dev.belay.service.store;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Label;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a job's files are in the store. Every key carries the coordinator's term and the incarnation, and a random
 * part, so no two writers ever want the same one.
 */
final class Keys {
    private static final Pattern CUT = Pattern.compile("/([0-9a-f]{16}_-?[0-9]{1,18})\\.[^/]*$");

    static final String JOBS = "jobs/";
    static final String MANIFEST_SUFFIX = ".manifest";

    private Keys() {}

    static String job(String job) {
        return JOBS + job + "/";
    }

    static String packs(String job) {
        return job(job) + "packs/";
    }

    static String manifests(String job) {
        return job(job) + "manifests/";
    }

    /** The common start of the packs and the map of one write. */
    static String newPackStem(String job, CutId cut, long term) {
        return packs(job) + cut + ".t" + term + "." + unique();
    }

    static String newManifest(String job, Label label, long term) {
        return String.format(
                Locale.ROOT,
                "%s%s.e%d.t%d.%s%s",
                manifests(job),
                label.cut(),
                label.epoch(),
                term,
                unique(),
                MANIFEST_SUFFIX);
    }

    /** The cut that a key was written for; empty for a file that is not Belay's. */
    static Optional<CutId> cutOf(String key) {
        Matcher matcher = CUT.matcher(key);
        return matcher.find() ? Optional.of(CutId.parse(matcher.group(1))) : Optional.empty();
    }

    private static String unique() {
        return HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
    }
}
