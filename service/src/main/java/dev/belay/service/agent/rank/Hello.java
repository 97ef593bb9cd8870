package dev.belay.service.agent.rank;

import dev.belay.service.cluster.RankReport;
import org.jspecify.annotations.Nullable;

/** Who a rank says it is. {@code ticket} is set when it has been attached before, to an agent that is gone. */
public record Hello(
        String job, RankReport.Claim claim, @Nullable Ticket ticket) {}
