"""`seqcli rule`."""

import re

import click

from seqcli.errors import SeqcliError
from seqcli.lint.check.registry import RULES
from seqcli.lint.config.selection import unknown_code_hint


def complete_code(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [code for code in sorted(RULES) if code.startswith(typed.upper())]


@click.command("rule")
@click.argument("code", default="", metavar="[CODE]", shell_complete=complete_code)
def command(code: str) -> None:
    """Explain a lint rule, or list them all.

    CODE is a rule's code or name. A prefix lists the rules that start with it.

    \b
    Examples:
      seqcli rule
      seqcli rule SIG101
      seqcli rule WRD
    """
    rules = [rule for key, rule in sorted(RULES.items()) if key.startswith(code.upper()) or rule.name == code.lower()]
    if not rules:
        raise SeqcliError(f"there is no rule `{code}`.", unknown_code_hint(code))
    if code.upper() in RULES or code.lower() == rules[0].name:
        click.secho(f"{rules[0].code} {rules[0].name} ({rules[0].severity})\n", bold=True)
        click.echo(_without_markup(rules[0].page))
        return
    width = max(len(rule.name) for rule in rules)
    for rule in rules:
        click.echo(f"{rule.code}  {rule.severity:<7}  {rule.name:<{width}}  {_without_markup(rule.summary)}")


def _without_markup(page: str) -> str:
    """Simplify the reST of the prose, and leave the indented code as it is."""
    return re.sub(r"(?m)^\S.*", lambda line: line[0].replace("``", "`").replace("::", ":"), page)
