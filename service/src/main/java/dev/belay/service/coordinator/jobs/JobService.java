package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Grant;
import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.web.Paging;
import dev.belay.service.web.Problems;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** What operators do to jobs. Each method runs on the loop, and returns once its change is in the catalog. */
@Component
@Profile(Role.COORDINATOR)
class JobService {
    private static final int MAX_KEYS_PER_EPOCH = 1000;
    private static final int MAX_PINNED = 1000;
    private static final Duration DELETE_PATIENCE = Duration.ofSeconds(30);
    private static final Duration USE_PATIENCE = Duration.ofSeconds(3);

    private final Loop loop;
    private final Jobs jobs;

    JobService(Loop loop, Jobs jobs) {
        this.loop = loop;
        this.jobs = jobs;
    }

    List<JobView> list(Grant caller, Paging paging) {
        return loop.call(() -> paging.take(jobs.after(paging.afterName())
                .filter(job -> caller.sees(job.name))
                .map(job -> JobView.of(job, false))));
    }

    JobView get(String name) {
        return read(name, job -> JobView.of(job, true));
    }

    JobView create(String name, Settings settings) {
        return loop.call(() -> {
            Optional<String> overLimit = jobs.overLimit(name);
            if (overLimit.isPresent() && jobs.find(name).isEmpty()) {
                throw Problems.conflict(overLimit.get());
            }
            Job job = jobs.named(name);
            if (job.exists || job.deleting) {
                throw Problems.conflict("job " + name + " exists");
            }
            job.exists = true;
            job.settings = settings;
            jobs.commit(job);
            return JobView.of(job, true);
        });
    }

    JobView update(String name, UnaryOperator<Settings> change) {
        return change(name, job -> {
            Settings next = change.apply(job.settings);
            if (next.mode() != job.settings.mode() && job.liveRun() != null) {
                throw Problems.conflict("job " + name + " is running, so its mode cannot change");
            }
            job.settings = next;
            return JobView.of(job, true);
        });
    }

    /** Returns whether the store is rid of it already. If not, it will be. */
    boolean delete(String name) {
        Job doomed = read(name, job -> {
            Incarnation live = job.liveRun();
            if (live != null && live.attached() > 0) {
                throw Problems.conflict("job " + name + " is running: stop it first");
            }
            job.deleting = true;
            job.shelf.retryAt = System.nanoTime();
            job.run = null;
            job.closing = null;
            job.epochs(epoch -> !epoch.state.isGone())
                    .forEach(epoch -> jobs.lifecycle.drop(job, epoch, "the job was deleted"));
            jobs.commit(job);
            return job;
        });
        return await(doomed, () -> !doomed.exists, DELETE_PATIENCE);
    }

    EpochView checkpoint(String name, @Nullable EpochState stopAt, @Nullable String key) {
        return change(name, job -> {
            Optional<Epoch> repeated = job.epochs(epoch -> key != null && epoch.keys.contains(key)).stream()
                    .findFirst();
            if (repeated.isPresent()) {
                return EpochView.of(job, repeated.get());
            }
            if (key != null
                    && !job.epochs(open -> open.state.compareTo(EpochState.CAPTURING) < 0
                                    && open.keys.size() >= MAX_KEYS_PER_EPOCH)
                            .isEmpty()) {
                throw Problems.conflict("the next epoch serves " + MAX_KEYS_PER_EPOCH + " requests already");
            }
            Epoch epoch = jobs.requesting.request(job, running(job), stopAt);
            Optional.ofNullable(key).ifPresent(epoch.keys::add);
            return EpochView.of(job, epoch);
        });
    }

    List<EpochView> epochs(String name, Paging paging) {
        return read(
                name,
                job -> paging.take(job.epochs.headMap(paging.afterNumber(), false).reversed().values().stream()
                        .map(epoch -> EpochView.of(job, epoch))));
    }

    /** The epoch once it has reached the level or never will, or as it stands when patience runs out. */
    EpochView epoch(String name, long number, @Nullable EpochState level, Duration patience) {
        Map.Entry<Job, Epoch> found = read(name, job -> Map.entry(job, Amendments.epoch(job, number)));
        Epoch epoch = found.getValue();
        AtomicReference<@Nullable EpochView> settled = new AtomicReference<>();
        if (level != null) {
            // The view is taken in the turn that settles it: retention may drop the epoch in the next.
            await(
                    found.getKey(),
                    () -> {
                        boolean done = epoch.state.hasReached(level) || epoch.state.isGone();
                        settled.set(done ? EpochView.of(found.getKey(), epoch) : null);
                        return done;
                    },
                    patience);
        }
        return Objects.requireNonNullElseGet(settled.get(), () -> loop.call(() -> EpochView.of(found.getKey(), epoch)));
    }

    EpochView pin(String name, long number, boolean pinned) {
        return change(name, job -> {
            Epoch epoch = Amendments.epoch(job, number);
            if (pinned && (epoch.state.isGone() || epoch.has(Epoch.Mark.DELETED))) {
                throw Problems.conflict("epoch " + number + " of job " + name + " is gone, so it cannot be pinned");
            } else if (pinned
                    && job.epochs(other -> other != epoch && other.has(Epoch.Mark.PINNED))
                                    .size()
                            >= MAX_PINNED) {
                throw Problems.conflict("job " + name + " has " + MAX_PINNED + " pinned epochs already");
            }
            epoch.mark(Epoch.Mark.PINNED, pinned);
            return EpochView.of(job, epoch);
        });
    }

    /** Returns whether it is gone already. If not, it goes once it is not in use. */
    boolean delete(String name, long number) {
        Map.Entry<Job, Epoch> doomed = change(name, job -> {
            return Map.entry(job, Amendments.delete(job, number));
        });
        return await(doomed.getKey(), () -> doomed.getValue().state.isGone(), USE_PATIENCE);
    }

    AuditView beginAudit(String name) {
        return change(name, job -> {
            job.auditWanted = true;
            return AuditView.of(job);
        });
    }

    /** The latest audit once it is done, or as it stands when patience runs out. */
    AuditView audit(String name, Duration patience) {
        Job job = read(name, its -> {
            if (its.audit == null && !its.auditWanted) {
                throw Problems.notFound("job " + name + " has not been verified since the coordinator started");
            }
            return its;
        });
        await(job, () -> !job.auditWanted && job.check().isEmpty(), patience);
        return loop.call(() -> AuditView.of(job));
    }

    JobView restart(String name, @Nullable Long number) {
        return change(name, job -> {
            Incarnation live = job.liveRun();
            if (number != null && Amendments.epoch(job, number).has(Epoch.Mark.DELETED)) {
                throw Problems.conflict("epoch " + number + " of job " + name + " is being deleted");
            } else if (number != null && !Amendments.epoch(job, number).isCheckpoint()) {
                throw Problems.conflict("epoch " + number + " of job " + name + " is "
                        + Amendments.epoch(job, number).state + ", so nothing can resume from it");
            } else if (number == null && job.lineage.isEmpty()) {
                throw Problems.conflict("job " + name + " has no checkpoint to restart from");
            } else if (live != null
                    && !live.seats(Incarnation.SeatState.FINISHED).isEmpty()) {
                throw Problems.conflict("job " + name + " cannot roll back: "
                        + live.seats(Incarnation.SeatState.FINISHED).getFirst() + " has finished");
            }
            job.resumeFrom = number;
            Optional.ofNullable(number)
                    .ifPresent(its -> Amendments.epoch(job, its).mark(Epoch.Mark.ABANDONED, false));
            if (live != null) {
                live.rollBackWanted = true;
            }
            return JobView.of(job, true);
        });
    }

    MigrationView migrate(String name, String from, @Nullable String to) {
        return change(name, job -> {
            jobs.migrating.begin(job, running(job), from, to).ifPresent(why -> {
                throw Problems.conflict("job " + name + " cannot migrate: " + why);
            });
            return MigrationView.of(job, Objects.requireNonNull(job.migration));
        });
    }

    /** The migration once it is over, or as it stands when patience runs out. */
    MigrationView migration(String name, long id, Duration patience) {
        Map.Entry<Job, Migration> found = read(name, job -> {
            if (job.migration == null || job.migration.id != id) {
                throw Problems.notFound("the coordinator no longer knows that migration of job " + name
                        + ": its ranks show where they are");
            }
            return Map.entry(job, job.migration);
        });
        await(found.getKey(), found.getValue()::isOver, patience);
        return loop.call(() -> MigrationView.of(found.getKey(), found.getValue()));
    }

    private <T> T read(String name, Function<Job, T> action) {
        return loop.call(
                () -> action.apply(jobs.find(name).orElseThrow(() -> Problems.notFound("there is no job " + name))));
    }

    private <T> T change(String name, Function<Job, T> action) {
        return read(name, job -> {
            if (job.deleting) {
                throw Problems.conflict("job " + name + " is being deleted");
            }
            T result = action.apply(job);
            jobs.commit(job);
            return result;
        });
    }

    private boolean await(Job job, BooleanSupplier condition, Duration patience) {
        CompletableFuture<Boolean> met =
                new CompletableFuture<Boolean>().completeOnTimeout(false, patience.toNanos(), TimeUnit.NANOSECONDS);
        BooleanSupplier watcher =
                () -> met.isDone() || (condition.getAsBoolean() && (met.complete(true) || met.isDone()));
        loop.execute(() -> {
            if (!watcher.getAsBoolean()) {
                jobs.watch(job, watcher);
            }
        });
        return met.join();
    }

    private static Incarnation running(Job job) {
        Incarnation run = job.liveRun();
        if (run == null) {
            throw Problems.conflict("job " + job.name + " is not running");
        }
        return run;
    }
}
