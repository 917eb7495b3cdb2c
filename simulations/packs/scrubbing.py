"""Takes a run's secrets and this machine's folders out of the files of a pack."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...agents.briefing import BRIEFING_FILE
from ...agents.model.messages import Endpoint, ModelCall
from ..cast import LOBBY_ROLE
from ..run_folder import Run
from ..run_formats import RunInfo
from ..scenario import KEY_VARIABLE

_STORED_SECRET = re.compile(r'"(?:password|client_id|token|experimenter_token)":\s*"([^"]+)"')
_LOOKS_LIKE_A_KEY = rb"\b(?:sk-[\w-]{20,}|AIza[\w-]{30,}|hf_\w{30,}|gh[ps]_\w{30,})"
_QUOTED_PATH = re.compile(r'"(/[^"]+)/[^"/]*"')
_PLACEHOLDER = re.compile(r".{,7}|[A-Za-z]{,19}")  # a local server takes any key, such as `anything`
_ANY_PATH = re.compile(rb"(?<![\w.~/<:)\]}-])/[A-Za-z][\w.-]+/[\w./-]+")
_PACKAGE = Path(__file__).parents[2]


class Scrubber:
    """Knows the secrets and the folders of one run. `origins` are where the user's files were."""

    def __init__(self, run: Run, info: RunInfo, origins: Iterable[Path]) -> None:
        folders = {*_folders_of_this_machine(), run.folder.parent, *(origin.parent for origin in origins)}
        folders |= {Path(path) for path in _QUOTED_PATH.findall(info.model_dump_json())}
        folders |= {Path(name).parent for name in _names_that_servers_gave(run) if name.startswith("/")}
        spellings = {str(path) for folder in folders for path in (folder, folder.resolve(), *folder.parents)} - {"/"}
        ends_a_name = rb"(?:/|(?![\w.-]))"
        # A path begins a word, or follows an escaped line break. In a web address it does neither.
        self._folders = re.compile(rb"(?:(?<![\w.~/<-])|(?<=\\n)|(?<=file://))" + _any_of(spellings) + ends_a_name)
        secrets = {secret for secret in _secrets_of(run, info) if not _PLACEHOLDER.fullmatch(secret)}
        self._secrets = re.compile(_LOOKS_LIKE_A_KEY + (b"|" + _any_of(secrets) if secrets else b""))

    def __call__(self, content: bytes) -> bytes:
        """The content with `[removed]` for each secret, and each path from below its known folder."""
        if b"\0" in content:
            return content  # it is no text, and a change of length would break it
        return self._folders.sub(b"", self._secrets.sub(b"[removed]", content))


def first_path_in(content: bytes) -> str | None:
    """The first text in it that looks like an absolute path."""
    found = _ANY_PATH.search(content)
    return found[0].decode() if found else None


def _names_that_servers_gave(run: Run) -> set[str]:
    """llama.cpp names its model by the file's path."""
    return {attempt.served_by or "" for _, call in run.notes(ModelCall) for attempt in call.attempts}


def _any_of(texts: Iterable[str]) -> bytes:
    longest_first = sorted(texts, key=len, reverse=True)
    return b"(?:" + b"|".join(re.escape(os.fsencode(text)) for text in longest_first) + b")"


def _folders_of_this_machine() -> list[Path]:
    return [Path.home(), Path.cwd(), Path(tempfile.gettempdir()), Path(sys.prefix), Path(os.__file__).parent, _PACKAGE]


def _secrets_of(run: Run, info: RunInfo) -> Iterator[str]:
    """Logins, seat links, the keys that are in the environment now, and servers' addresses, which may hold a token."""
    lobbies = [run.node(node) / BRIEFING_FILE for node, about in info.nodes.items() if about.role == LOBBY_ROLE]
    for path in [*run.folder.glob("broker/*.json"), *lobbies]:
        yield from _STORED_SECRET.findall(path.read_text(encoding="utf-8"))
    tables = [*info.scenario["models"].values(), *(model["endpoint"] for model in info.models.values())]
    variables = [KEY_VARIABLE, "OPENAI_BASE_URL"]
    for endpoint in map(Endpoint.model_validate, tables):
        variables += endpoint.secret_variables
        yield endpoint.base_url or ""
    yield from (os.environ.get(variable, "").strip() for variable in variables)
    yield info.broker.url or ""
