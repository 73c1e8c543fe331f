"""The settings: one commented TOML file in the home. A missing file means the defaults."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facelatch.settings.file import load_settings, render_settings, update_settings
    from facelatch.settings.model import Settings, SettingsError

__all__ = ["Settings", "SettingsError", "load_settings", "render_settings", "update_settings"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # `facelatch lock` needs `settings.relay` alone, and cannot wait for pydantic to load.
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module("facelatch.settings.file"), name)
