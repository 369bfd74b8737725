"""Turn whatever stops a command into plain lines on stderr and an exit status."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from seqcli.errors import SeqcliError, SeqcliWarning, did_you_mean

UNUSABLE = 2
# What a shell reports for SIGINT and SIGPIPE. Click's own status for both, 1, would read as "findings".
INTERRUPTED, PIPE_CLOSED = 130, 141


@contextmanager
def reported() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", SeqcliWarning)
            warnings.showwarning = _show_warning
            yield
    except SeqcliError as error:
        _fail(error.message, error.hint)
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        _fail(*_explain_usage(error))
    except MemoryError as error:
        _fail(f"out of memory. {error}".strip(), "split the input, or use a machine with more memory.")
    except KeyboardInterrupt:
        click.echo("\nInterrupted." if sys.stderr.isatty() else "Interrupted.", err=True)
        raise click.exceptions.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        _abandon_output()
        raise click.exceptions.Exit(PIPE_CLOSED) from None
    except OSError as error:
        _abandon_output()
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.", None)


def _explain_usage(error: click.UsageError) -> tuple[str, str | None]:
    see_help = f"see `{error.ctx.command_path} --help`." if error.ctx else None
    if isinstance(error, click.NoSuchOption):
        suggestion = did_you_mean(error.option_name, error.possibilities or ())
        return f"no such option: {error.option_name}", suggestion or see_help
    return " ".join(error.format_message().split()), see_help


def _fail(message: str, hint: str | None) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    if hint:
        click.echo(f"Hint: {hint}", err=True)
    raise click.exceptions.Exit(UNUSABLE)


def _show_warning(message: Warning | str, *_where: Any, **_more: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


def _abandon_output() -> None:
    """Drop what a stream cannot take, or Python would try again at exit and print its own error."""
    for stream in (sys.stdout, sys.stderr):
        try:
            click.echo(file=stream, nl=False)  # Only flushes.
        except OSError:
            with suppress(OSError), open(os.devnull, "wb") as null:
                os.dup2(null.fileno(), stream.fileno())
