"""Loads the installed bundle and the roster that goes with it."""

from typing import Literal

from facelatch.bundle import Bundle
from facelatch.matching.roster import Roster
from facelatch.matching.template import Template
from facelatch.recogniser import Recogniser
from facelatch.store import Store


def load_recogniser(store: Store, runtime: Literal["onnx", "numpy"] = "onnx") -> Recogniser:
    installed = store.faces.required()
    return Recogniser(Bundle(installed.path), runtime, installed.variant)


def load_roster(store: Store, recogniser: Recogniser) -> Roster:
    """Everyone with a face. Raises `BundleChanged` if the recogniser is out of date."""
    return recogniser.roster(
        (person, [Template.from_bytes(template) for template in templates])
        for person, templates in store.faces.templates(recogniser.bundle.id)
    )
