"""A bundle's matchers, each loaded when it is first used."""

from functools import cached_property

import numpy as np

from facelatch.bundle import Bundle
from facelatch.face.frontal import frontal
from facelatch.face.view import View
from facelatch.matching import ensemble, fixed_point, lgbp, projection
from facelatch.matching.embedding import Embedder
from facelatch.matching.fixed_point import Runtime, read_arrays
from facelatch.matching.sift import Sift
from facelatch.matching.template import Template

LGBP_FILTERS, LGBP_WEIGHTS, SIFT_WEIGHTS = "lgbp_filters", "lgbp.npz", "sift.npz"


class Matchers:
    def __init__(self, bundle: Bundle, runtime: Runtime, variant: str | None) -> None:
        self._bundle, self._runtime = bundle, runtime
        self.project = fixed_point.load(bundle, ensemble.PART, projection.template, runtime)
        self.embedder = Embedder(bundle, variant) if "embedding" in bundle.facts else None

    @cached_property
    def lgbp(self) -> lgbp.Lgbp:
        filters = fixed_point.load(self._bundle, LGBP_FILTERS, lgbp.maps, self._runtime)
        return lgbp.Lgbp(read_arrays(self._bundle.read(LGBP_WEIGHTS)), filters)

    @cached_property
    def sift(self) -> Sift:
        return Sift(read_arrays(self._bundle.read(SIFT_WEIGHTS)))

    def describe(self, view: View, every_matcher: bool) -> Template:
        template = Template(ensemble=self.project(frontal(view)).astype(np.int8))
        if self.embedder:
            template.update(self.embedder.describe(view))
        if every_matcher or not self.embedder:
            template.update(self.lgbp.describe(view) | self.sift.describe(view))
        return template
