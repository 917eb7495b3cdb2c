"""`python -m sociobus.simulations.dashboard RUN [HOST PORT]`: the dashboard as a process of its own."""

import sys

from ..errors import InputError
from ..watching import watch


def main(arguments: list[str]) -> None:
    match arguments:
        case [run]:
            watch(run, web=True)
        case [run, host, port] if port.isdecimal():
            watch(run, web=True, host=host, port=int(port))
        case _:
            raise InputError("Usage: python -m sociobus.simulations.dashboard RUN [HOST PORT]")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except InputError as error:
        print("sociobus:", error, file=sys.stderr)
        sys.exit(2)
