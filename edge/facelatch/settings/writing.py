"""Writes and edits the settings file."""

import re
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from pydantic import SecretStr
from tomlkit.items import Comment, Item, Table

from facelatch.home import Home
from facelatch.settings.file import parse_toml, read_file
from facelatch.settings.model import FORMAT_VERSION, Settings, SettingsError, sections
from facelatch.system.instance import is_running_elsewhere

_DOOR_SECTIONS = ("door", "lock", "io", "reader", "camera", "liveness", "site")

_HEADER = f"""\
# facelatch's settings. A line such as "# dry_run = false" shows a default, or for a pin an
# example: remove the "#" to change it. A running door takes up changes within a second, except
# under [lock], [io] and [reader], which need a restart. Pins have their BCM numbers.

format = {FORMAT_VERSION}
"""


def keep_last_good(home: Home, settings: Settings) -> None:
    """Copy the door's own sections aside, if they have changed and the disk allows."""
    text = render_settings(Settings(**{name: getattr(settings, name) for name in _DOOR_SECTIONS}))
    with suppress(OSError):
        path = home.last_good_settings
        if not path.exists() or path.read_bytes() != text.encode():
            home.write(path, text.encode())


def update_settings(home: Home, changes: Mapping[str, Mapping[str, Any]]) -> Settings:
    """Change some keys, as in `{"door": {"dry_run": True}}`; None restores a default.

    Writes the commented file if there is none, and nothing if the result would be invalid.
    The relay's wiring is also saved apart, for `facelatch lock`.
    """
    home.check_access()
    text = read_file(home.settings) or render_settings(Settings())
    values = parse_toml(home.settings, text)
    for section, keys in changes.items():
        if isinstance(old := values.get(section, {}), dict):  # Else checking names the fault.
            values[section] = {
                k: value for k, value in {**old, **keys}.items() if value is not None
            }
    settings = Settings.checked(values)
    for section, keys in changes.items():
        for key, value in keys.items():
            text = _edited(text, section, key, value)
    if Settings.checked(parse_toml(home.settings, text)) != settings:
        raise SettingsError(f"{home.settings} cannot be changed safely; edit it by hand")
    home.write(home.settings, text.encode())
    # A running door goes on driving its old pin, and that is the one to lock if it dies.
    if settings.lock.relay and not (home.saved_relay.exists() and is_running_elsewhere(home)):
        settings.lock.relay.save(home)
    return settings


def render_settings(settings: Settings) -> str:
    """The whole file, with each key under its description and defaults commented out."""
    lines = [_HEADER]
    for name, section in sections(settings).items():
        lines.append(f"[{name}]")
        for key, field in type(section).model_fields.items():
            value = getattr(section, key)
            lines += [f"# {line}" for line in textwrap.wrap(field.description or "", 96)]
            is_default = value == field.get_default(call_default_factory=True)
            if key == "entry":  # Writing it out is what lets a face alone open a real lock.
                is_default = key not in section.model_fields_set
            shown = (field.examples or [""])[0] if value is None else value
            lines += [f"{'# ' * is_default}{key} = {_item(shown).as_string()}", ""]
    return "\n".join(lines)


def _edited(text: str, section: str, key: str, value: object) -> str:
    """The text with one key changed, and all comments kept."""
    document = tomlkit.parse(text)
    table = document.setdefault(section, tomlkit.table())
    if value is None:
        table.pop(key, None)
    elif key not in table and (line := _commented_default(table, key)) is not None:
        item = _item(value)
        item.trivia.trail = "\n"
        table.value.body[line] = tomlkit.key(key), item
    else:
        table[key] = _item(value)
    return document.as_string()


def _commented_default(table: object, key: str) -> int | None:
    """Where in the table a line such as "# dry_run = false" stands, under its description."""
    body = table.value.body if isinstance(table, Table) else []
    for position, (_, item) in enumerate(body):
        if isinstance(item, Comment) and re.match(rf"# *{key} *=", item.as_string()):
            return position
    return None


def _item(value: Any) -> Item:
    if isinstance(value, SecretStr):
        value = value.get_secret_value()
    # tomlkit would write the escape character as "\e", which only the newest TOML knows.
    if isinstance(value, str) and "\x1b" in value:
        return tomlkit.value('"' + "".join(f"\\U{ord(letter):08x}" for letter in value) + '"')
    item: Item = tomlkit.item(value)
    return item
