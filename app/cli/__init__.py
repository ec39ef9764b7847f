"""The `mpt` command. Each command imports what it needs when it runs, so that all start fast."""

import sys

import typer

from mpt_core import MptError

commands = typer.Typer(
    help="Explore, fit, test and plan multinomial processing tree (MPT) models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    """Run the command line. Bad input ends with a message and exit status 2."""
    try:
        commands()
    except MptError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
