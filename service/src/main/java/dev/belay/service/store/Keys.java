package dev.belay.service.store;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.checkpoint.Origin;
import dev.belay.service.checkpoint.Round;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a job's files are in the store. Every key carries the coordinator's term and a random part, so no two writers ever
 * want the same one.
 */
final class Keys {
    private static final Pattern CUT = Pattern.compile("/([0-9a-f]{16}_-?[0-9]{1,18})\\.[^/]*$");
    private static final Pattern ROUND = Pattern.compile("/([0-9a-f]{16})_r([0-9]{1,9})-([0-9]{1,18})\\.[^/]*$");
    private static final Pattern MANIFEST = Pattern.compile("/[^/.]+\\.e([0-9]{1,18})\\.[^/]*\\.manifest$");
    private static final Pattern RECORD = Pattern.compile("/([0-9]{18})\\.[^/]*\\.record$");

    static final String JOBS = "jobs/";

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

    static String records(String job) {
        return job(job) + "records/";
    }

    /** The common start of the packs and the map of one write. */
    static String newPackStem(String job, Origin origin, long term) {
        return packs(job) + origin + unique(term);
    }

    static String newManifest(String job, Label label, long term) {
        return manifests(job) + label.cut() + ".e" + label.epoch() + unique(term) + ".manifest";
    }

    /** Later ones sort after earlier ones. */
    static String newRecord(String job, long number, long term) {
        return records(job) + String.format(Locale.ROOT, "%018d", number) + unique(term) + ".record";
    }

    /** What a key was written for; empty for a file that is not Belay's. */
    static Optional<Origin> originOf(String key) {
        Matcher round = ROUND.matcher(key);
        if (round.find()) {
            return Optional.of(new Round(
                    HexFormat.fromHexDigitsToLong(round.group(1)),
                    Integer.parseInt(round.group(2)),
                    Long.parseLong(round.group(3))));
        }
        return field(CUT, key).map(CutId::parse);
    }

    /** Empty unless the key is a finished manifest's. */
    static Optional<Long> epochOf(String key) {
        return field(MANIFEST, key).map(Long::valueOf);
    }

    /** Empty unless the key is a finished record's. */
    static Optional<Long> recordNumber(String key) {
        return field(RECORD, key).map(Long::valueOf);
    }

    private static Optional<String> field(Pattern pattern, String key) {
        Matcher matcher = pattern.matcher(key);
        return matcher.find() ? Optional.of(matcher.group(1)) : Optional.empty();
    }

    private static String unique(long term) {
        return ".t" + term + "." + HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
    }
}
