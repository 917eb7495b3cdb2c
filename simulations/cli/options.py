"""What several subcommands share: their arguments and options, and the exit statuses."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

EXIT_FAILED = 1
EXIT_BAD_INPUT = 2

ScenarioArgument = Annotated[str, Argument(help="A TOML file or a bundled name.")]
RunArgument = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a key of the scenario.")]
SeedOption = Annotated[int | None, Option(help="The seed of every random choice.")]
ModelOption = Annotated[
    str | None, Option(metavar="NAME", help="Use a model: one in the scenario, or at OPENAI_BASE_URL.")
]
OutOption = Annotated[Path | None, Option(metavar="DIR", help="The run's folder. By default a new one under runs/.")]
BrokerOption = Annotated[
    str | None,
    Option(
        metavar="auto|embedded|mosquitto|URL",
        help="auto takes Mosquitto if it is on PATH. A URL is a RabbitMQ cluster's.",
    ),
]
BrokerPortOption = Annotated[
    int | None, Option(metavar="PORT", help="The port on 127.0.0.1 of the run's own broker. A resume keeps it.")
]
NodesPerProcessOption = Annotated[
    int | None, Option(metavar="N", help="Let N nodes share a process, for very large networks.")
]
SharedLoginOption = Annotated[
    bool | None, Option("--shared-login", help="Nodes that share a process share logins too.")
]
RecordersOption = Annotated[int | None, Option(metavar="N", help="How many processes share the recording.")]
RunnerOption = Annotated[str | None, Option(metavar="local|ray", help="ray places the nodes on a Ray cluster.")]
PaceOption = Annotated[float, Option(metavar="SECONDS", help="Wait this long before each message, for watching.")]
HoldOption = Annotated[bool, Option("--hold", help="Keep the nodes up after the work is done, until Ctrl-C.")]
WebOption = Annotated[bool, Option("--web", help="Show the traffic in a browser.")]
ListenOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Where the seat pages listen, as HOST or HOST:PORT.")
]
PublicUrlOption = Annotated[
    str | None, Option(metavar="URL", help="The address under which people reach the seat pages.")
]
EstimateOption = Annotated[
    bool, Option("--estimate", help="Only print the expected calls, tokens and cost. No model is called.")
]
BaselineOption = Annotated[
    list[str] | None, Option(metavar="FACTOR=LEVEL", help="The level that a sweep compares the factor's others with.")
]
KnowsOption = Annotated[str, Option(metavar="A,B", help="The node ids of its neighbours.")]


def settings_of(overrides: list[str] | None, option: str = "--set") -> dict[str, Any]:
    """The values of `--set KEY=VALUE`, or of another option of that form, by key."""
    from ..scenario_loader import parse_overrides

    return parse_overrides(overrides or (), option)
