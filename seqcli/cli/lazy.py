"""A command group that builds only the command asked for."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import click

from seqcli.errors import SeqcliError, did_you_mean

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class LazyGroup(click.Group):
    """List `names` with the lines that `summarise` gives, and call `load` for the one that is used."""

    def __init__(
        self,
        *args: Any,
        names: Callable[[], Collection[str]],
        summarise: Callable[[str], str],
        load: Callable[[str], click.Command],
        noun: str = "command",
        **settings: Any,
    ) -> None:
        super().__init__(*args, **settings)
        self.names, self.summarise, self.load, self.noun = names, summarise, load, noun

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.names())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("_", "-")
        return self.load(name) if name in self.names() else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.names()
        if args[0].replace("_", "-") not in names and not ctx.resilient_parsing:
            endings = [f"did you mean `{name}`?" for name in names if name.endswith(f"-{args[0]}")]
            hint = endings[0] if endings else did_you_mean(args[0].lower(), names)
            raise SeqcliError(f"no such {self.noun}: {args[0]}", hint or f"choose from {', '.join(names)}.")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section(f"{self.noun.capitalize()}s"):
            formatter.write_dl([(name, self.summarise(name)) for name in self.names()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        names = [name for name in self.names() if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=self.summarise(name)) for name in names), *options]
