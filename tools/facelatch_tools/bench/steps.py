"""Each step and each matcher alone."""

from collections.abc import Callable
from dataclasses import replace

from facelatch.face.landmarks import Face
from facelatch.face.quality import assess
from facelatch.liveness.texture import TextureCheck
from facelatch.matching.embedding import Embedder
from facelatch.matching.galleries import gallery_makers
from facelatch_tools.bench.figures import amount, race, table
from facelatch_tools.bench.setting import ROSTER, Setting


def report(setting: Setting) -> str:
    recogniser, faces = setting.recogniser, setting.faces
    finder, bundle = recogniser.finder, recogniser.bundle
    templates = [recogniser.describe(face, every_matcher=True) for face in setting.faces]
    makers = gallery_makers(recogniser.ensemble)

    def scoring(matcher: str) -> str:
        gallery = makers[matcher]([templates[:3]] * ROSTER)
        return amount(race([gallery.scores], templates)[0], "ms")

    steps: list[tuple[str, Callable[[Face], object], str]] = [
        ("Detect, near", lambda face: finder.detect(face.image), ""),
        ("Detect, far", lambda face: finder.detect(face.image, far=True), ""),
        ("Follow the landmarks", lambda face: finder.follow(face.image, face), ""),
        ("Assess quality", assess, ""),
        ("Passive liveness, both networks", TextureCheck(bundle).score, ""),
        *(
            (f"Embedding, {variant}", Embedder(bundle, variant).embed, scoring("embedding"))
            for variant in bundle.facts["embedding"]["variants"]
        ),
        ("GC, LEC and HEC", recogniser.ensemble.describe, scoring("ensemble")),
        ("LGBP", recogniser.matchers.lgbp.describe, scoring("lgbp")),
        ("SIFT, local and global", recogniser.matchers.sift.describe, scoring("sift_regions")),
    ]

    def cost(work: Callable[[Face], object]) -> str:
        # On a copy, for which no frontal face has been kept.
        return amount(race([lambda face: work(replace(face))], faces)[0], "ms")

    return table(
        ("Step", "One face in a frame", f"Scoring {ROSTER} people"),
        ((name, cost(work), scores) for name, work, scores in steps),
    )
