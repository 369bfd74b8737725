"""The code that a project gives in its settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from seqcli.runtime.tasks import Conditions


@dataclass(frozen=True, slots=True)
class Project:
    setup: str = ""
    # What `setup` left behind.
    namespace: Mapping[str, Any] = field(default_factory=dict)
    samples: Mapping[str, str] = field(default_factory=dict)


def set_up(conditions: Conditions) -> Project:
    namespace = {"__name__": "__setup__"}
    exec(compile(conditions.setup, "<setup>", "exec"), namespace)
    return Project(conditions.setup, namespace, dict(conditions.samples))
