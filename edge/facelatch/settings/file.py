"""Reads the settings file."""

import tomllib
from pathlib import Path
from typing import Any

from facelatch.home import Home
from facelatch.settings.model import Settings, SettingsError

MAX_BYTES = 2**20


def load_settings(home: Home, path: Path | None = None) -> Settings:
    """The home's settings, or those in `path`. Raises `SettingsError`."""
    path = path or home.settings
    values = parse_toml(path, read_file(path))
    try:
        return Settings.checked(values)
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None


def read_file(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SettingsError(f"{path} is over 1 MB, so it is not a settings file")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        fix = "; run this with sudo" if isinstance(error, PermissionError) else ""
        raise SettingsError(f"{path} cannot be read: {error.strerror}{fix}") from None


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(
            f"{path}: {error}. Write each key once, as key = value, with text in "
            "straight double quotes, true or false in lower case, decimals with a point, and "
            "only ordinary spaces"
        ) from None
