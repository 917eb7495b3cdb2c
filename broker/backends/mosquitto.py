"""The permission table, compiled for Mosquitto."""

import base64
import getpass
import hashlib
import os
import secrets

from ..permissions import Permissions

_HASH_ROUNDS = 101  # Mosquitto's own default; the passwords are 128 random bits, so stretching adds nothing
_SALT_BYTES = 12


def configuration(folder: str, host: str, port: int) -> str:
    """The text of `mosquitto.conf`, to listen at `host` and `port` with the `passwords` and `acl` in `folder`."""
    lines = [
        f"listener {port} {host}",
        "allow_anonymous false",
        f"password_file {folder}/passwords",
        f"acl_file {folder}/acl",
        "persistence false",
        "set_tcp_nodelay true",  # or each small message waits for the last one's TCP acknowledgement
        "max_queued_messages 1000000",  # past the default of 1,000 it drops messages in silence
        "sys_interval 0",
        "log_type error",
        "log_type warning",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        # Started as root, Mosquitto would become a user that cannot reload files from the run's private folder.
        lines.append(f"user {getpass.getuser()}")
    return "\n".join(lines) + "\n"


def passwords(table: Permissions) -> str:
    """The text of the password file, with a hash for each login of `table`."""
    return "".join(f"{user}:{_hash_password(table.accounts[user].password)}\n" for user in table.users())


def acl(table: Permissions) -> str:
    """The text of the access control list, with the topics that `table` lets each login read and write."""
    lines: list[str] = []
    for node in table.users():
        lines.append(f"user {node}")
        lines += [f"topic read {topic}" for topic in table.reads(node)]
        lines += [f"topic write {topic}" for topic in table.writes(node)]
    return "\n".join(lines) + "\n"


def _hash_password(password: str) -> str:
    salt = secrets.token_bytes(_SALT_BYTES)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _HASH_ROUNDS)
    return f"$7${_HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"
