"""Restores a backup whole: its people, and the bundle and settings that they need."""

import re
import tomllib
from collections.abc import Set
from typing import BinaryIO

from facelatch.enrolment.install import admit, changing_bundle
from facelatch.enrolment.neighbours import roster_warnings
from facelatch.enrolment.verifier import Models
from facelatch.home import Home
from facelatch.people.management import Management
from facelatch.settings import SettingsError, load_settings, update_settings
from facelatch.store.restore import Restore, Restored
from facelatch.system.parallel import in_parallel

# The rest describe one Pi's wiring and network. Another relay's polarity would open the door.
_RULES = ("door", "liveness")
# A copy that nobody looks after must not outlive the broker's password.
_PASSWORD_LINE = re.compile(rb"(?m)^[^#\n]*password\W*=.*")


def restore(api: Management, file: BinaryIO, passphrase: str, bring_back: Set[str]) -> Restored:
    store = api.store
    backup = Restore(store, file, passphrase)
    settings = [text for [text] in backup.parts(b"settings")]  # Also proves the file whole.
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
            if models and not installed:
                store.faces.switch(models.installed.id, models.installed.variant)
            restored = backup.apply(bring_back, rebuilt, api.actor)
            # Before the people are saved, so that they never enter under laxer rules.
            notes = _restore_settings(store.home, settings[0]) if settings else []
    if models and restored.people:
        notes += roster_warnings(models.recogniser.calibration, store.faces.count())
    return Restored(restored.people, restored.notes + notes)


def _restore_settings(home: Home, saved: bytes) -> list[str]:
    if home.settings.exists() and home.settings.read_bytes() == saved:
        return []
    home.write(home.restored_settings, _PASSWORD_LINE.sub(b"", saved))
    try:
        present, old = load_settings(home), tomllib.loads(saved.decode("utf-8-sig"))
        # Whatever has been set here stays.
        changes = {
            section: {
                key: value
                for key, value in old.get(section, {}).items()
                if key not in getattr(present, section).model_fields_set and key != "trust_clock"
            }
            for section in _RULES
        }
        if any(changes.values()):
            update_settings(home, changes)
    except (SettingsError, ValueError):
        return [f"No settings were restored; the backup's are in {home.restored_settings}"]
    return [
        "Settings already made here were kept, and those for the wiring, camera and network were "
        f"not restored; the backup's are in {home.restored_settings}"
    ]
