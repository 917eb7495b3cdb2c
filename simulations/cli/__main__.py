"""`python -m sociobus.simulations.cli` is the `sociobus` command."""

from . import main

if __name__ == "__main__":
    main()
