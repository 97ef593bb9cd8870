/* When to checkpoint, and when to exit. */
#include "library.h"

#include <stdlib.h>
#include <time.h>

static struct schedule {
    double every_calls, every_seconds, overhead, halt_seconds, end_time, exits;
    double last_end, spent;
    int64_t calls, checkpoints;
} schedule;

bool schedule_start(void) {
    schedule = (struct schedule){.last_end = MPI_Wtime()};
    return config_number("SCR_CHECKPOINT_INTERVAL", &schedule.every_calls) &&
           config_number("SCR_CHECKPOINT_SECONDS", &schedule.every_seconds) &&
           config_number("SCR_CHECKPOINT_OVERHEAD", &schedule.overhead) &&
           config_number("SCR_HALT_SECONDS", &schedule.halt_seconds) &&
           config_number("SLURM_JOB_END_TIME", &schedule.end_time) &&
           config_number("SCR_END_TIME", &schedule.end_time) && config_number("SCR_HALT_EXIT", &schedule.exits);
}

static bool is_out_of_time(void) {
    return schedule.halt_seconds > 0 && schedule.end_time > 0 &&
           (double)time(NULL) + schedule.halt_seconds >= schedule.end_time;
}

/* A program cannot roll back in place, so it exits for that too, and its next launch resumes from the chosen epoch. */
void schedule_hear(int result) {
    if (!scr.stopped)
        succeeded(result);
    scr.stopped |= result == BELAY_STOP || result == BELAY_RESTART || result == BELAY_E_ENDED;
}

void schedule_checkpointed(double seconds) {
    schedule.last_end = MPI_Wtime();
    schedule.spent += seconds;
    schedule.checkpoints++;
    if (schedule.exits != 0 && group_max(&scr.group, scr.stopped || is_out_of_time())) {
        struct group world = {MPI_COMM_WORLD, scr.group.rank, scr.group.size};
        SCR_Finalize();
        group_exit_stopped(&world);
    }
}

static bool is_time(void) {
    double since = MPI_Wtime() - schedule.last_end,
           cost = schedule.checkpoints ? schedule.spent / (double)schedule.checkpoints : 0;
    schedule.calls++;
    return is_out_of_time() || (schedule.every_calls >= 1 && schedule.calls % (int64_t)schedule.every_calls == 0) ||
           (schedule.every_seconds > 0 && since >= schedule.every_seconds) ||
           (schedule.overhead > 0 && 100 * cost <= schedule.overhead * (since + cost));
}

static bool is_due(void) {
    int result = belay_due(scr.b, ++scr.step);
    schedule_hear(result);
    return result == BELAY_DUE;
}

int SCR_Need_checkpoint(int *needed) {
    if (!needed || !in_phase(IDLE, __func__))
        return SCR_FAILURE;
    bool due = is_due();
    *needed = group_max(&scr.group, (scr.group.rank == 0 && is_time()) || due);
    return SCR_SUCCESS;
}

int SCR_Should_exit(int *should) {
    if (!should || !in_phase(IDLE, __func__))
        return SCR_FAILURE;
    is_due();
    *should = group_max(&scr.group, scr.stopped || is_out_of_time());
    return SCR_SUCCESS;
}
