package dev.belay.service.agent.rank;

import dev.belay.service.cluster.RankReport;
import org.jspecify.annotations.Nullable;

/**
 * Who a process says it is.
 *
 * @param ticket set when it has been attached before, to an agent that is gone
 * @param reader it only reads the job's checkpoints, and claims no rank
 */
public record Hello(
        String job, RankReport.Claim claim, @Nullable Ticket ticket, boolean reader) {}
