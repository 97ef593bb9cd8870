package dev.belay.service.agent.rank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.service.cluster.RankReport;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LauncherTest {
    private static RankReport.Claim claim(String variables) {
        return Launcher.of(List.of(variables.split(" "))).claim(-1, -1, false, false, 1, "token");
    }

    @ParameterizedTest
    @CsvSource({
        "'', 0, 1, ''",
        "BELAY_RANK=2 BELAY_RANKS=3 BELAY_LAUNCH=x PMI_RANK=0 PMI_SIZE=9, 2, 3, x",
        "PMI_RANK=1 PMI_SIZE=2 BELAY_RANK=, 1, 2, ''",
        "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=prterun-1@1, 3, 4, prterun-1@1",
        "SLURM_JOB_ID=7 SLURM_STEP_ID=2 SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8, 5, 8, slurm-7.2",
        "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=8, 0, 1, slurm-7",
        "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 PMI_RANK=6 PMI_SIZE=8, 6, 8, slurm-7",
        "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 RANK=9 WORLD_SIZE=16 TORCHELASTIC_RUN_ID=r, 9, 16, r",
        "JOB_COMPLETION_INDEX=3 BELAY_RANKS=4, 3, 4, ''"
    })
    void theInnermostLauncherSaysWhoARankIs(String variables, int rank, int ranks, String launch) {
        RankReport.Claim claim = claim(variables);
        assertThat(List.of(claim.rank(), claim.ranks(), claim.launch())).containsExactly(rank, ranks, launch);
    }

    @ParameterizedTest
    @CsvSource({
        "BELAY_RANK=1, Set BELAY_RANKS",
        "BELAY_RANKS=2, Set BELAY_RANK",
        "BELAY_RANK=2 BELAY_RANKS=2, no rank 2 in a job of 2",
        "BELAY_RANK=one BELAY_RANKS=2, BELAY_RANK is",
        "BELAY_FRESH=perhaps, BELAY_FRESH is"
    })
    void whatIsMissingOrWrongIsNamed(String variables, String complaint) {
        assertThatThrownBy(() -> claim(variables)).hasMessageContaining(complaint);
    }

    @Test
    void aTokenReadsTheSameHoweverItsFileWasSaved() {
        assertThat(Launcher.of(List.of()).claim(0, 1, false, false, 1, "\uFEFFtoken\r\n"))
                .isEqualTo(claim(""));
    }
}
