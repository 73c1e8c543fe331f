"""Restores a backup whole: its people, and the bundle and settings that they need."""

import re
import tomllib
from collections.abc import Set
from typing import Any, BinaryIO

from facelatch.core.rights import ways_in
from facelatch.enrolment.install import admit, changing_bundle
from facelatch.enrolment.neighbours import roster_warnings
from facelatch.home import Home
from facelatch.people.management import Management
from facelatch.settings import Settings, SettingsError, load_settings, update_settings
from facelatch.store.journal import HOME
from facelatch.store.restore import Restore, Restored
from facelatch.system.parallel import in_parallel
from facelatch.vision.installed import Models

# The rest describe one Pi's wiring and network. Another relay's polarity would open the door.
_RULES = ("door", "liveness")
# These depend on one Pi's clock, lock, software and camera.
_NEVER_RESTORED = ("trust_clock", "unlocked_schedule", "runtime", "one_factor_without_camera")
# A copy that nobody looks after must not outlive the broker's password.
_PASSWORD_LINE = re.compile(rb"(?m)^[^#\n]*password\W*=.*")

_Changes = dict[str, dict[str, Any]]


def restore(api: Management, file: BinaryIO, passphrase: str, bring_back: Set[str]) -> Restored:
    store = api.store
    api.check_editable()
    backup = Restore(store, file, passphrase)
    with changing_bundle(store):
        installed = store.faces.installed()
        models = installed and Models(installed)
        rebuilt: dict[str, list[bytes]] = {}
        if backup.bundle and (not installed or installed.id == backup.bundle):
            models = admit(store, backup.bundle, next(backup.parts(b"bundle"))[0])
        elif models:
            wanted = backup.wanted(bring_back)
            crops = {uid: [x.crop for x in looks] for uid, looks in backup.looks() if uid in wanted}
            templates = in_parallel(Models.templates, [*crops.values()], models, "Rebuilding")
            rebuilt = dict(zip(crops, templates, strict=True))
        with store.transaction():
            is_own = backup.is_from_here() or store.has_lost_changes()
            is_unused = not is_own and not store.journal.value(HOME, "changed")
            if models and not installed:
                store.faces.switch(models.installed.id, models.installed.variant)
            restored = backup.apply(bring_back, rebuilt, api.actor)
            # Before the people are saved, so that they never enter under laxer rules.
            brings_strangers = bool(restored.people) and not is_own
            notes = _restore_settings(store.home, backup.settings, is_unused, brings_strangers)
    if models and restored.people:
        notes += roster_warnings(models.recogniser.calibration, store.faces.count())
    return Restored(restored.people, restored.notes + notes)


def _restore_settings(
    home: Home, saved: bytes | None, is_unused: bool, from_other_door: bool
) -> list[str]:
    """An unused home takes the backup's rules. One in use takes at most stricter ways in."""
    if saved is None or (home.settings.exists() and home.settings.read_bytes() == saved):
        return []
    home.write(home.restored_settings, _PASSWORD_LINE.sub(b"", saved))
    where = f"the backup's settings are in {home.restored_settings}"
    try:
        present = load_settings(home)
        changes = _unset_here(present, tomllib.loads(saved.decode("utf-8-sig")))
        if not is_unused:
            changes = _stricter_entry(present, changes) if from_other_door else {}
        if not any(changes.values()):
            return [f"This door's settings were left as they are; {where}"]
        update_settings(home, changes)
    except (SettingsError, ValueError):
        return [f"No settings were restored; {where}"]
    keys = ", ".join(f"{section}.{key}" for section, values in changes.items() for key in values)
    return [f"Of the settings, only these were restored: {keys}; {where}"]


def _unset_here(present: Settings, old: dict[str, Any]) -> _Changes:
    return {
        section: {
            key: value
            for key, value in old.get(section, {}).items()
            if key not in {*getattr(present, section).model_fields_set, *_NEVER_RESTORED}
            and _is_valid(section, key, value)
        }
        for section in _RULES
    }


def _is_valid(section: str, key: str, value: object) -> bool:
    """Each is judged alone, so that one mistake does not cost the door its ways in."""
    try:
        Settings.checked({section: {key: value}})
    except SettingsError:
        return False
    return True


def _stricter_entry(present: Settings, changes: _Changes) -> _Changes:
    if not (entry := changes["door"].get("entry")):
        return {}
    now = ways_in(present.ways(), None)
    is_stricter = all(any(way >= allowed for allowed in now) for way in ways_in(entry, None))
    return {"door": {"entry": entry}} if is_stricter else {}
