"""The launcher's side of the lobby, the node that serves people their seats: where it listens, and the links to it."""

import os
import secrets
import socket

from ...agents.people.closing import end_closing_pages
from ...agents.people.messages import LobbyBriefing, PersonSeat
from ...agents.people.settings import LobbySettings
from ...broker.backends.local import free_port
from ..errors import InputError
from ..results.responses import lobby_briefing_of
from ..run_folder import Run

ANY_SEAT = "*"
"""The key, among a run's links, of the one that hands out any free seat."""

_TOKEN_BYTES = 16


def lobby_briefing(settings: LobbySettings, seats: dict[str, PersonSeat]) -> LobbyBriefing:
    """Return the briefing of a lobby for these seats. Raises `InputError` if it could not listen as `settings` say."""
    host, _, port = settings.listen.partition(":")
    host = host or "127.0.0.1"
    if host == "0.0.0.0" and not settings.public_url:
        raise InputError("--listen 0.0.0.0 needs --public-url, the address under which people reach this machine.")
    if settings.public_url and not port:
        raise InputError("--public-url needs a fixed port to lead to. Give one, as in --listen 0.0.0.0:8080.")
    if settings.dropout == "agent" and not all(seat.agents for seat in seats.values()):
        raise InputError('lobby.dropout = "agent" needs an agent that can take these seats. Name one in lobby.agents.')
    try:
        wanted_port = int(port or 0) or free_port()
        end_closing_pages(wanted_port)
        with socket.create_server((host, wanted_port)) as trial:
            bound_port: int = trial.getsockname()[1]
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot listen on {settings.listen!r}: {error}. Write it as HOST or HOST:PORT.") from None
    return LobbyBriefing(
        settings=settings,
        token=secrets.token_hex(_TOKEN_BYTES),
        experimenter_token=secrets.token_hex(_TOKEN_BYTES),
        chairs=seats,
        host=host,
        port=bound_port,
    )


def seat_links(run: str | os.PathLike[str]) -> dict[str, str]:
    """Get the private links with which people take their seats in a run.

    Args:
        run: The run, or its folder.

    Returns:
        The link of each person's seat by its node id, and under `*` the link that hands out any free seat.
        Empty if the run has no seat for a person.

    Raises:
        InputError: The folder is not a run's.
    """
    lobby = lobby_briefing_of(Run(run))
    if not lobby:
        return {}
    tokens = {seat_id: seat.token for seat_id, seat in lobby.chairs.items()}
    tokens[ANY_SEAT] = lobby.token
    return {seat_id: lobby.link(token) for seat_id, token in tokens.items()}


def experimenter_link(run: str | os.PathLike[str]) -> str | None:
    """Get the link to the page that shows and controls a run's seats. It is not for participants.

    Args:
        run: The run, or its folder.

    Returns:
        The link, or None if the run has no such page.

    Raises:
        InputError: The folder is not a run's.
    """
    lobby = lobby_briefing_of(Run(run))
    return lobby.link(lobby.experimenter_token) if lobby and lobby.experimenter_token else None
