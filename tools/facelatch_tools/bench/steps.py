"""Each step and each matcher alone."""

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

    steps = [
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
    return table(
        ("Step", "One face in a frame", f"Scoring {ROSTER} people"),
        ((name, amount(race([work], faces)[0], "ms"), scores) for name, work, scores in steps),
    )
