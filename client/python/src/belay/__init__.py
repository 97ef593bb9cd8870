"""Checkpoint and restart for one rank of a job.

job = belay.attach("train", stop_on_sigterm=True)
state = job.load()
for step in range(job.step, steps):
    if job.due(step) or step % 1000 == 0:
        job.save({"model": belay.shared(model.state_dict()), "seen": seen})
    ...
"""

from ._errors import EXIT_STOPPED, BelayError, Lost, Mismatch, Restart, Stopped
from ._job import Job, attach
from ._state import shared

__all__ = ["EXIT_STOPPED", "BelayError", "Job", "Lost", "Mismatch", "Restart", "Stopped", "attach", "shared"]
