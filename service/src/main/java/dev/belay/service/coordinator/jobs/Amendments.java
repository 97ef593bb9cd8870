package dev.belay.service.coordinator.jobs;

import dev.belay.service.web.Problems;
import java.util.Objects;

/** Changes to a job's epochs, which operators and the job's own ranks may make. Each throws a problem if it cannot. */
final class Amendments {
    private Amendments() {}

    static Epoch epoch(Job job, long number) {
        Epoch epoch = job.epochs.get(number);
        if (epoch == null) {
            throw Problems.notFound("job " + job.name + " has no epoch " + number);
        }
        return epoch;
    }

    static Epoch delete(Job job, long number) {
        if (epoch(job, number).has(Epoch.Mark.PINNED)) {
            throw Problems.conflict("epoch " + number + " of job " + job.name + " is pinned: unpin it first");
        } else if (Objects.equals(job.resumeFrom, number)) {
            throw Problems.conflict("epoch " + number + " of job " + job.name
                    + " is the one to restart from: restart from another first");
        }
        return withdraw(job, number, Epoch.Mark.DELETED);
    }

    static void abandon(Job job, long number) {
        withdraw(job, number, Epoch.Mark.ABANDONED);
        job.resumeFrom = Objects.equals(job.resumeFrom, number) ? null : job.resumeFrom;
    }

    private static Epoch withdraw(Job job, long number, Epoch.Mark mark) {
        Epoch epoch = epoch(job, number);
        if (epoch.state.isOpen() || epoch.stopPending) {
            throw Problems.conflict("epoch " + number + " of job " + job.name + " is still being taken");
        }
        epoch.mark(mark, epoch.isCheckpoint());
        job.lineage = job.lineage.stream().filter(other -> other != number).toList();
        return epoch;
    }
}
