"""Rules about claims that stand worse than the baseline says. They have no effect without one."""

from seqcli.lint.check.registry import engine_rule
from seqcli.lint.findings import PlacedClaim
from seqcli.lint.rules.source import Fault

_ACCEPT = "if that is meant, record it with --write-baseline"


@engine_rule("SHP121")
def no_longer_verified(claim: PlacedClaim, old_text: str, fails: bool) -> Fault:
    '''A claim that the baseline records as verified is now disputed, or fails, or was edited and does not verify.

    No call has to prove the claim false: it is enough that the change took the proof away. A claim may be removed,
    moved, or edited to another true one. Nothing is reported where evidence is missing for an outside reason, such as
    ``--no-probes``, a time-out or a package that is not installed. Below, the baseline was written for the good module.

    Bad::

        def centre(x):
            """Subtract the mean of each column.

            Args:
                x: array of shape (N, D).

            Returns:
                An array of shape (rows, columns).
            """
            return x - x.mean(axis=0)

    Good::

        def centre(x):
            """Subtract the mean of each column.

            Args:
                x: array of shape (N, D).

            Returns:
                An array of shape (N, D).
            """
            return x - x.mean(axis=0)
    '''
    if claim.status == "disputed":
        now = "a call now breaks it"
    elif fails:
        now = "the code now fails in every call"
    else:
        now = f"no longer verifies: {claim.reason or 'no call decides it'}"
    if old_text != claim.wording:
        message = f"{claim.about} was verified as `{old_text}`; it now reads `{claim.wording}`, and {now}"
    else:
        message = f"{claim.about} `{claim.wording}` was verified, and {now}"
    return Fault("SHP121", message, f"{'mend the code' if fails else claim.remedy or 'undo the change'}; or, {_ACCEPT}")


@engine_rule("SHP122")
def new_dispute(claim: PlacedClaim) -> Fault:
    '''A claim is disputed, and the baseline does not record that dispute.

    Without a baseline a dispute is only a note, because old code has many that are harmless. A new one is cheapest to
    settle when it is written. A disputed claim that was edited, and is still disputed, counts as new.

    Bad::

        def edges(x, closed=False):
            """Copy a path.

            Args:
                x: array of shape (N, 2).
                closed: whether to append the first point to the end.

            Returns:
                An array of shape (N, 2).
            """
            return x[[*range(len(x)), 0]] if closed else x.copy()

    Good::

        def edges(x, closed=False):
            """Copy a path.

            Args:
                x: array of shape (N, 2).
                closed: whether to append the first point to the end.

            Returns:
                An array of shape (N + 1, 2) if closed is True, otherwise (N, 2).
            """
            return x[[*range(len(x)), 0]] if closed else x.copy()
    '''
    message = f"a call breaks {claim.about} `{claim.wording}`, and the baseline does not record this dispute"
    return Fault("SHP122", message, f"{claim.remedy or 'correct the claim or the code'}; or, {_ACCEPT}")
