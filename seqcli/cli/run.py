"""`seqcli run`."""

from functools import partial
from typing import Any

import click

from seqcli import ops
from seqcli.cli.operators.call import Source, check_stdin_is_read_once, name_results, open_call
from seqcli.cli.operators.commands import OperatorCommand, function_of, operator_group, shared_options
from seqcli.cli.operators.large import stream_if_large
from seqcli.cli.operators.output import STDOUT, emit, is_archive, spare
from seqcli.cli.operators.reading import say_what_was_read
from seqcli.cli.operators.signature import FILE, Operator
from seqcli.errors import SeqcliError
from seqcli.files.arguments import load_members, open_argument, parse_numbers
from seqcli.ops.batching import SLICEABLE

IN_PLACE = ("sequence_mask", "sequence_reverse")
CHECK_SETTINGS = ("rtol", "atol", "plot", "output_format")


def _build(name: str) -> click.Command:
    operator = function_of(name)
    options = shared_options()
    if operator.__name__ in IN_PLACE:
        text = "Replace the DATA file, which must be a plain .npy, with the result."
        options.append(click.Option(["--in-place"], is_flag=True, help=text))
    if operator.__name__ in SLICEABLE:
        text = "Cut the batch in these proportions, and run the slices in parallel."
        options.append(click.Option(["--workload"], metavar="W,W,...", help=text))
    return OperatorCommand("run", name, [operator], _run, [*options, *_check_options()])


def _check_options() -> list[click.Option]:
    tolerance = click.FloatRange(min=0)
    return [
        click.Option(
            ["--check"],
            type=FILE,
            metavar="ARRAY",
            help="Compare this array, or each member of a .npz, with the result, and name the cause of a difference. "
            "A mismatch gives status 1.",
        ),
        click.Option(["--rtol"], type=tolerance, metavar="R", help="Relative tolerance of --check; set by the dtype."),
        click.Option(["--atol"], type=tolerance, metavar="A", help="Absolute tolerance of --check; set by the dtype."),
        click.Option(["--plot"], type=FILE, metavar="FILE.png", help="Draw the errors that --check finds."),
        click.Option(["--output-format"], type=click.Choice(["text", "json"]), help="How --check reports."),
    ]


def _run(
    operator: Operator,
    *,
    output: str | None,
    add_to: str | None,
    bfloat16: bool,
    check: str | None,
    in_place: bool = False,
    workload: str | None = None,
    **given: Any,
) -> None:
    settings = {name: value for name in CHECK_SETTINGS if (value := given.pop(name)) is not None}
    if settings and check is None:
        raise click.UsageError(f"--{next(iter(settings)).replace('_', '-')} has no effect without --check.")
    _refuse_together(
        ("--in-place", "-o", in_place and output is not None),
        ("--in-place", "--bfloat16", in_place and bfloat16),
        ("--check", "--add-to", check is not None and add_to is not None),
        ("--check", "-o -", check is not None and output == STDOUT),
    )
    check_stdin_is_read_once(add_to, check, *given.values())
    archive = is_archive(output)
    with open_call(operator, given, bfloat16) as call:
        target = _own_file(call.data[0]) if in_place else output
        call.spare_inputs(target)
        theirs = None
        if check is not None:
            with open_argument(check) as (file, key):
                spare(file, target)
                theirs = load_members(file, key, bfloat16)
        needs_whole = bfloat16 or any(option is not None for option in (add_to, check, workload))
        if target is not None and not needs_whole and stream_if_large(operator.__name__, call, target, archive):
            return
        args, options = call.load()
    function = operator
    if workload is not None:
        function = partial(ops.run_sliced, operator, workload=parse_numbers(workload).tolist())
    with call.reworded():
        result = function(*args, **options)
    if "params" in options:
        say_what_was_read(operator.__name__, *args, options, call.values["params"].name)
    matches = True
    if theirs is not None:
        from seqcli.cli import verdict

        matches = verdict.check(operator, args, options, result, theirs, **settings)
    if check is None or target is not None:
        emit(name_results(result, add_to, bfloat16, target), target, archive)
    if not matches:
        raise click.exceptions.Exit(1)


def _refuse_together(*pairs: tuple[str, str, bool]) -> None:
    for one, other, both_given in pairs:
        if both_given:
            raise click.UsageError(f"{one} and {other} cannot be used together.")


def _own_file(data: Source) -> str:
    if data.file.plain is None or not data.file.path:
        raise SeqcliError(
            f"--in-place needs a plain .npy file with one array, and {data.name} is not one.",
            "write the result with -o FILE instead.",
        )
    return data.file.path


@operator_group("run", "", _build)
def command() -> None:
    """Run a reference operator on array files.

    Each operator has its own options; see `seqcli run OP --help`.

    \b
    Examples:
      seqcli run sequence-mask x.npy --sequence-length 3,1,2 --axis 1 --value=-inf -o y.npy
      seqcli run multiplex a.npy b.npy c.npy --index which.npy -o y.npy
      seqcli run lstm x.npy --params model-0000.params --layout NTC -o y.npz
      seqcli run gru x.npy --params w.npz --check theirs.npy
    """
