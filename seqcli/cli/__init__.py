"""The `seqcli` command. Only this package prints or exits."""

import warnings
from importlib import import_module
from typing import Any

import click

from seqcli import SeqcliError, SeqcliWarning, __version__

# Listed with their summaries so that `seqcli --help` imports none of them.
COMMANDS = {
    "lint": "Check what docstrings claim by running the code.",
    "rule": "Explain a lint rule, or list them all.",
    "run": "Run a reference operator on array files.",
    "grad": "Compute the gradients of a reference operator.",
    "compare": "Compare two arrays and name the cause of a difference.",
    "show": "Describe the arrays in a file.",
    "slices": "Cut a batch into one slice per device.",
    "infer-shape": "Infer the shapes in an MXNet symbol file.",
}


class LazyGroup(click.Group):
    """Load `seqcli.cli.<name>.command` on demand, and turn our errors and warnings into plain lines."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"seqcli.cli.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", SeqcliWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except SeqcliError as error:
                click.echo(f"Error: {error.message}", err=True)
                if error.hint:
                    click.echo(f"Hint: {error.hint}", err=True)
                ctx.exit(2)


def _show_warning(message: Warning | str, *_where: Any, **_more: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group("seqcli", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="seqcli")
def main() -> None:
    """Make the documentation of array operators provably true.

    \b
    Examples:
      seqcli lint mypackage
      seqcli run lstm x.npy --params weights.npz -o y.npz
    """
