"""Turns a container that writes to the host's `runs/` into the user who owns the stack."""

import os
from pathlib import Path

_WITNESS, _RUNS = Path("/stack-file"), Path("/runs")
_IMAGE_USER = 10001


def become_owner() -> None:
    """A compose file cannot learn the user's id, so such a container starts as root and reads it off that very file."""
    if not _WITNESS.exists() or os.getuid() != 0:
        return
    owner = _WITNESS.stat()
    if owner.st_uid == 0 and _is_rootless():
        return
    user, group = (owner.st_uid, owner.st_gid) if owner.st_uid else (_IMAGE_USER, _IMAGE_USER)
    if _RUNS.stat().st_uid == 0:  # Docker makes a missing folder as root
        os.chown(_RUNS, user, group)
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)


def _is_rootless() -> bool:
    """There the container's root is the host's ordinary user, who could not read what any other id writes."""
    inside, outside, _ = Path("/proc/self/uid_map").read_text().split()[:3]
    return inside != outside
