"""The `sociobus` command: each subcommand passes its arguments to the Python function of the same name.

A subcommand's docstring is its help text. Each imports what it needs, so that a node's process stays small.
"""

import sys

import typer

from ..errors import InputError
from .live import invite, join, node, sit, watch
from .options import EXIT_BAD_INPUT, EXIT_FAILED
from .preparing import check, compose, generate, new, scenarios
from .results import export, pack, report, score
from .running import ask, resume, run, sweep

# In the order of the help.
_SUBCOMMANDS = (
    run,
    ask,
    check,
    resume,
    watch,
    compose,
    report,
    export,
    pack,
    sweep,
    generate,
    score,
    scenarios,
    invite,
    join,
    new,
    sit,
    node,
)

app = typer.Typer(
    help="Simulate people and their agents as processes on a social graph.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _subcommand in _SUBCOMMANDS:
    app.command()(_subcommand)


def main() -> None:
    """Run the command in `sys.argv`, and exit with 0 if it finished, 1 if it failed, or 2 for bad input."""
    for stream in (sys.stdout, sys.stderr):
        reconfigure = getattr(stream, "reconfigure", None)
        if reconfigure:
            reconfigure(errors="replace")  # a name in another script must not crash a narrow terminal
    try:
        app(prog_name="sociobus")
    except InputError as error:
        print("sociobus:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    except OSError as error:
        print("sociobus:", error, file=sys.stderr)
        sys.exit(EXIT_FAILED)
