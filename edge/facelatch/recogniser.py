"""All that a bundle can tell about faces, behind one object."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from facelatch.bundle import Bundle
from facelatch.face.finder import FaceFinder
from facelatch.face.view import View
from facelatch.matching import cohort
from facelatch.matching.calibration import Calibration
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.fixed_point import Runtime, read_arrays
from facelatch.matching.matchers import Matchers
from facelatch.matching.roster import Roster
from facelatch.matching.template import Template
from facelatch.numeric.runtime import use_one_thread


class Recogniser:
    """`runtime` says what runs the integer ensemble, and `variant` which embedding runs."""

    def __init__(
        self, bundle: Bundle, runtime: Runtime = "onnx", variant: str | None = None
    ) -> None:
        use_one_thread()
        self.bundle = bundle
        self.calibration = calibration = Calibration.of(bundle)
        self.matchers = Matchers(bundle, runtime, variant)
        self.ensemble = Ensemble(
            self.matchers.project, calibration.local_weights, calibration.global_weight
        )
        strangers = read_arrays(bundle.read(cohort.PART))
        self._cohort = cohort.Cohort(strangers, self.ensemble, calibration.nearest_share)
        self._lengths = self.matchers.embedder.network.lengths if self.matchers.embedder else None

    @cached_property
    def finder(self) -> FaceFinder:
        return FaceFinder(self.bundle)

    def describe(self, view: View, every_matcher: bool = False) -> Template:
        """What the profile needs to match this face; with `every_matcher`, all that there is."""
        template = self.matchers.describe(view, every_matcher)
        template["levels"] = self._cohort.levels(template)
        return template

    def can_enrol(self, template: Template) -> bool:
        """Whether a view shows enough of the face that no stranger's like view would match it."""
        return self._lengths is None or bool(template["length"][0] >= self._lengths.to_enrol)

    def roster(self, people: Iterable[tuple[int, Sequence[Template]]]) -> Roster:
        """`people` gives each person's id and the templates of their views."""
        return Roster(people, self.ensemble, self.calibration, self._lengths)

    def likeness(self, first: Template, second: Template) -> float:
        """The profile's fused score for two views. Compare it with `calibration.same_person`."""
        return float(self.roster([(0, [first])]).fused(second)[0])
