"""What a call raises."""

EXIT_STOPPED = 75


class BelayError(Exception):
    """A call has failed. `code` is the error of belay.h."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message, code)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[0])


class Mismatch(BelayError):
    """The checkpoint does not fit the protected buffers, or the number of ranks."""


class Lost(BelayError):
    """The job has checkpoints, but no tier has whole what was asked for."""


class Stopped(SystemExit):
    """The state is saved, and the job is to stop. Unless it is caught, the program exits with 75."""

    def __init__(self) -> None:
        super().__init__(EXIT_STOPPED)


class Restart(Exception):
    """The job rolls back: call `load` or `restore`, and go on from there."""
