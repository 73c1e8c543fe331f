"""The settings: one commented TOML file in the home. A missing file means the defaults."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facelatch.settings.file import load_settings
    from facelatch.settings.model import Settings, SettingsError
    from facelatch.settings.writing import render_settings, update_settings

__all__ = ["Settings", "SettingsError", "load_settings", "render_settings", "update_settings"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On first use, since `facelatch lock` needs only `settings.relay` and must start at once.
        if name not in __all__:
            raise AttributeError(name)
        module = "writing" if name in ("render_settings", "update_settings") else "file"
        return getattr(import_module(f"facelatch.settings.{module}"), name)
