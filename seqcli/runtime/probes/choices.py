"""Try each documented value of a text option, and tell one that is unknown from one that does not suit this call."""

import re

from seqcli.docstrings.choices import stated_choices
from seqcli.runtime.probes.options import open_to_change
from seqcli.runtime.probes.runner import Outcome, Runner
from seqcli.runtime.recording.arguments import literal

MOST_CHOICES = 16
NONSENSE = "qzxjv"


def try_choices(runner: Runner, success: Outcome) -> None:
    trial = success.trial
    for key, parameter, value in open_to_change(trial):
        takes_text = isinstance(value, str) or (value is None and re.search(r"['\"]|\bstr", parameter.type))
        if parameter.entry is None or not takes_text:
            continue
        stated = stated_choices(parameter.entry)[:MOST_CHOICES]
        choices = [str(each.value) for each in stated]
        # Words without quotes are values only if the one in use is among them.
        for choice in choices if value in choices or not any(each.bare for each in stated) else ():
            if choice == value or (key, choice) in runner.accepted:
                continue
            if refused := runner.run(trial.with_arguments({key: literal(choice)}), quiet=True):
                continue
            # Only a value that fares exactly as nonsense does is unknown to the code.
            nonsense = runner.run(trial.with_arguments({key: literal(NONSENSE)}), quiet=True)
            if not nonsense and _same_error(refused.call.error or "", choice, nonsense.call.error or ""):
                runner.report_refusal(refused, success, key, {"refused_choice": choice})


def _same_error(error: str, choice: str, for_nonsense: str) -> bool:
    # Errors are cut at a fixed length, so their ends may differ.
    expected = re.sub(NONSENSE, lambda _: choice, for_nonsense, flags=re.IGNORECASE)
    lists_it = re.search(rf"(?<![\w-]){re.escape(choice)}(?![\w-])", for_nonsense)
    return not lists_it and error[:250].lower() == expected[:250].lower()
