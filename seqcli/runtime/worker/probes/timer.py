"""The time that probes may take. Every decision of the clock is reported, so that a later run can repeat it."""

import signal
import time
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from seqcli.evidence.reasons import Obstacle, Spent, in_words
from seqcli.libraries.known import has_loaded_compiler
from seqcli.runtime.tasks import PATIENCE, GivenUp, Pace

# CPU seconds, from the first call that succeeds. Until then each call has a limit of its own.
SECONDS = 6.0
SECONDS_FOR_FIRST_CALL = 3.0
SECONDS_TO_COMPILE = 20.0
SECONDS_FOR_METHOD = 1.0
# A signature takes dozens of calls.
SECONDS_TO_INFER = 0.3
_GRACE = 1.0
TOO_LONG = in_words(Spent("call"))


class StopProbing(BaseException):
    """Not an `Exception`, so that the probed code does not catch it."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(in_words(obstacle))
        self.obstacle = obstacle


class OutOfBudget(StopProbing):
    pass


class OutOfTime(OutOfBudget):
    """Unlike a count of calls, this depends on the machine."""


class SlowCall(OutOfTime):
    """Only this call is given up."""


class Timer:
    """`tell` gets the number of each call as it begins, and again with what was given up, if anything was."""

    def __init__(self, pace: Pace | None, tell: Callable[[int, GivenUp | None], None]) -> None:
        self._stops = dict(pace.stops) if pace else {}
        self._factor = PATIENCE if pace else 1
        self._tell = tell
        self._calls = 0
        self._deadline: float | None = None
        self._has_succeeded = self._has_ended = False
        self.has_given_up = False

    def start(self) -> None:
        """A call has succeeded."""
        self._has_succeeded = True
        if self._deadline is None:
            self.restart()

    def restart(self) -> None:
        self._deadline = time.process_time() + SECONDS * self._factor

    @contextmanager
    def halved(self) -> Iterator[None]:
        """Keep half of the time that is left for the work that follows."""
        kept = max(self._deadline - time.process_time(), 0) / 2 if self._deadline else 0
        self._deadline = self._deadline and self._deadline - kept
        try:
            yield
        finally:
            self._deadline = self._deadline and self._deadline + kept

    @contextmanager
    def timing(self, limit: float | None = None, may_go_on: bool = True) -> Iterator[None]:
        """A call that passes its own `limit` is given up alone."""
        if self._has_ended:
            raise OutOfTime(Spent("call"))
        self._calls += 1
        number, stop = self._calls, self._stops.get(self._calls)
        first = SECONDS_TO_COMPILE if has_loaded_compiler() else SECONDS_FOR_FIRST_CALL
        left = self._deadline - time.process_time() if self._deadline else first * self._factor
        if stop or left <= 0:
            raise self._give_up(number, stop or "search")
        self._tell(number, None)
        _alarm_in(min(left, limit * self._factor) if limit and not has_loaded_compiler() else left)
        try:
            yield
        except _Alarm:
            is_one_call = may_go_on and (limit or self._deadline is None)
            raise self._give_up(number, "call" if is_one_call else "search") from None
        finally:
            _alarm_in(0)

    def _give_up(self, number: int, what: GivenUp) -> OutOfTime:
        self._tell(number, what)
        self._has_ended, self.has_given_up = what == "all", True
        if self._deadline is None:
            self.restart()
        if what == "call":
            return SlowCall(Spent("call"))
        return OutOfTime(Spent("time" if self._has_succeeded else "call"))


class _Alarm(BaseException):
    pass


def _alarm_in(seconds: float) -> None:
    """Interrupt a call that runs too long. Native code ignores that, so a second timer ends the process."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, _interrupt)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds and seconds + _GRACE)


def _interrupt(_signal: int, frame: types.FrameType | None) -> None:
    # An import takes as long at any size, and breaking one off would leave its package half loaded.
    if any(each.f_code.co_name == "_find_and_load" for each, _ in traceback.walk_stack(frame)):
        _alarm_in(SECONDS_FOR_FIRST_CALL)
    else:
        raise _Alarm
