"""Follow a run of the project's tests. A test that hangs or crashes costs only its own calls."""

from dataclasses import replace

from seqcli.errors import SeqcliError
from seqcli.runtime.pool.clock import Clock
from seqcli.runtime.pool.processes import describe_exit
from seqcli.runtime.pool.routes import Route
from seqcli.runtime.pool.servers import MIN_IMPORT_PAUSE, Servers
from seqcli.runtime.tasks import RunTests, Witnessed, from_json, to_json

_HINT = "check that `python -m pytest` runs them here."


def follow_tests(servers: Servers, route: Route, task: RunTests, timeout: float) -> Witnessed:
    """`timeout` is for each test."""
    parts: list[Witnessed] = []
    begun: list[str] = []
    while not _follow(servers, route, replace(task, done=tuple(begun)), timeout, parts, begun):
        parts.append(Witnessed(unfinished=(begun[-1],)))
    return Witnessed.join(parts)


def _follow(
    servers: Servers, route: Route, task: RunTests, timeout: float, parts: list[Witnessed], begun: list[str]
) -> bool:
    """Add to `parts` and `begun`, and tell whether the process got to the end."""
    pause = max(timeout, MIN_IMPORT_PAUSE)
    # Tests may start threads and processes of their own, which a fork does not always survive.
    with servers.worker(route, fresh=True) as worker:
        clock, running = Clock(worker.process, pause), False
        try:
            worker.process.channel.send({"task": to_json(task)})
            while (message := clock.receive())["event"] != "done":
                if message["event"] == "not_started":
                    raise SeqcliError(f"pytest cannot run the tests: {message['reason']}", _HINT)
                if message["event"] == "witnessed":
                    parts.append(from_json(message["part"]))
                    running = False
                elif message["event"] == "test":
                    begun.append(message["name"])
                    clock, running = Clock(worker.process, timeout), True
                if not running:
                    clock = Clock(worker.process, pause)
            parts.append(Witnessed(files=(*worker.files, tuple(message["files"]))))
            return True
        except TimeoutError:
            problem = f"nothing happened for {pause:g} seconds"
        except (EOFError, ConnectionError):
            problem = f"the process {describe_exit(servers.end(worker, wait=True))}"
    if len(begun) == len(task.done):
        raise SeqcliError(f"pytest cannot collect the tests: {problem}.", _HINT)
    return False
