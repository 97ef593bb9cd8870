#!/bin/bash
#SBATCH --job-name=heat --nodes=4 --time=4:00:00 --requeue --signal=TERM@300
#
# examples/heat.c as a job that outlives its time limit, preemption and the loss of nodes. Each node runs an agent, and
# BELAY_TOKEN is in the environment of sbatch. Five minutes before the limit, SIGTERM makes the ranks save and exit with
# 75. The job then goes back into the queue, and resumes.
export BELAY_JOB=$SLURM_JOB_NAME-$SLURM_JOB_ID BELAY_SOCKET=/run/belay/agent.sock

srun /opt/belay/lib/programs/heat 8192 1000000 plate
status=$?
((status != 75)) || scontrol requeue "$SLURM_JOB_ID"
exit $status
