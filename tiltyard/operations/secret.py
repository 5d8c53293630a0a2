"""The site's secret, made on first use and kept in the data folder."""

import secrets
from functools import cache
from pathlib import Path

from django.utils.crypto import salted_hmac
from filelock import FileLock


@cache
def read_or_create(folder: Path) -> str:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "secret"
    with FileLock(folder / "secret.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def hashed_key(key: str, _prefix: str, _version: int) -> str:
    """For the cache, whose keys would otherwise hold addresses and user names."""
    return salted_hmac("tiltyard.cache", key, algorithm="sha256").hexdigest()
