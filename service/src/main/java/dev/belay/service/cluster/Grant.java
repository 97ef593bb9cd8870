package dev.belay.service.cluster;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * What a token allows.
 *
 * @param name the token's
 * @param prefix with which the names of its jobs begin; empty unless it is a tenant's
 */
public record Grant(String name, Kind kind, String prefix) {
    public enum Kind {
        ADMIN,
        READ_ONLY,
        NODE,
        TENANT;

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** Whether it may run the job, change it and read its checkpoints. */
    public boolean owns(String job) {
        return kind == Kind.ADMIN || (kind == Kind.TENANT && job.startsWith(prefix));
    }

    public boolean sees(String job) {
        return kind == Kind.READ_ONLY || owns(job);
    }

    /** For a sentence about what it was refused. */
    public String describe() {
        return "token " + name
                + switch (kind) {
                    case ADMIN -> " is an admin's";
                    case READ_ONLY -> " only shows jobs, nodes and meters";
                    case NODE -> " only lets an agent join";
                    case TENANT -> " is only for jobs whose names begin with " + prefix;
                };
    }
}
