package dev.belay.service.agent.rank;

import dev.belay.service.checkpoint.JobNames;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.Tokens;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Reads a rank's place from the variables that its launcher set. Where launchers nest, the innermost wins. */
record Launcher(Map<String, String> variables) {
    private static final int LAUNCH_MAX_LENGTH = 256;
    private static final String SLURM_RANKS = "SLURM_STEP_NUM_TASKS";
    private static final List<String> RANK =
            List.of("BELAY_RANK", "RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK");
    private static final List<String> RANKS = List.of(
            "BELAY_RANKS", "WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", SLURM_RANKS);

    /** From {@code NAME=value} entries. An empty value counts as unset. */
    static Launcher of(List<String> entries) {
        Map<String, String> variables = new HashMap<>();
        for (String entry : entries) {
            int equals = entry.indexOf('=');
            if (equals > 0 && !entry.substring(equals + 1).isBlank()) {
                variables.put(
                        entry.substring(0, equals), entry.substring(equals + 1).strip());
            }
        }
        return new Launcher(variables);
    }

    String job(String given) {
        String job = given.isEmpty() ? variables.get("BELAY_JOB") : given;
        if (job == null) {
            throw new IllegalArgumentException("the job has no name: pass one, or set BELAY_JOB");
        }
        return JobNames.require("job name", job);
    }

    /** A negative rank or count is looked up. A process that no launcher started is rank 0 of 1. */
    RankReport.Claim claim(int givenRank, int givenRanks, boolean free, boolean spare, int pid, String token) {
        Optional<Integer> foundRank =
                givenRank >= 0 ? Optional.of(givenRank) : rankVariable().map(this::number);
        Optional<Integer> foundRanks =
                givenRanks >= 0 ? Optional.of(givenRanks) : first(RANKS).map(this::number);
        int rank = foundRank.orElse(0);
        int ranks = foundRanks.orElse(1);
        if (foundRanks.isEmpty() && rank > 0) {
            throw new IllegalArgumentException("this is rank " + rank + ", but of how many? Set BELAY_RANKS");
        }
        if (foundRank.isEmpty() && ranks > 1) {
            throw new IllegalArgumentException("the job has " + ranks + " ranks, but which is this? Set BELAY_RANK");
        }
        if (ranks < 1 || ranks > RankReport.MAX_RANKS) {
            throw new IllegalArgumentException("a job has 1 to " + RankReport.MAX_RANKS + " ranks, not " + ranks);
        }
        if (rank >= ranks) {
            throw new IllegalArgumentException("there is no rank " + rank + " in a job of " + ranks);
        }
        return new RankReport.Claim(rank, ranks, launch(), flag("BELAY_FRESH"), free, spare, pid, Tokens.hash(token));
    }

    boolean isSpare() {
        return flag("BELAY_SPARE");
    }

    /** A batch script has SLURM_PROCID too, but only the tasks of a step are ranks. */
    private Optional<String> rankVariable() {
        return first(RANK)
                .or(() -> variables.containsKey(SLURM_RANKS) ? first(List.of("SLURM_PROCID")) : Optional.empty())
                .or(() -> variables.containsKey("BELAY_RANKS")
                        ? first(List.of("JOB_COMPLETION_INDEX"))
                        : Optional.empty());
    }

    private String launch() {
        String launch = first(List.of("BELAY_LAUNCH", "TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE"))
                .map(variables::get)
                .orElseGet(this::slurmLaunch);
        if (launch.length() > LAUNCH_MAX_LENGTH || launch.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException(
                    "a launch id has at most " + LAUNCH_MAX_LENGTH + " characters, and no control characters");
        }
        return launch;
    }

    /** Under another launcher, the ranks of one launch may be in different steps, or in none. */
    private String slurmLaunch() {
        String job = variables.get("SLURM_JOB_ID");
        boolean bySrun = rankVariable().filter("SLURM_PROCID"::equals).isPresent();
        return job == null ? "" : "slurm-" + job + (bySrun ? "." + variables.get("SLURM_STEP_ID") : "");
    }

    private boolean flag(String name) {
        String value = variables.getOrDefault(name, "0");
        return switch (value.toLowerCase(Locale.ROOT)) {
            case "1", "true", "yes" -> true;
            case "0", "false", "no" -> false;
            default -> throw new IllegalArgumentException(name + " is '" + value + "': it must be 1 or 0");
        };
    }

    private Optional<String> first(List<String> names) {
        return names.stream().filter(variables::containsKey).findFirst();
    }

    private int number(String name) {
        String value = variables.getOrDefault(name, "");
        if (!value.matches("[0-9]{1,9}")) {
            throw new IllegalArgumentException(name + " is '" + value + "': it must be a whole number");
        }
        return Integer.parseInt(value);
    }
}
