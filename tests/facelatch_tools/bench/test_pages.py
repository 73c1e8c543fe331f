import pytest

from facelatch_tools.bench import pages


@pytest.mark.slow
def test_the_benchmark_fetches_every_page_and_times_relocks(classic_bundle, monkeypatch):
    small = {"PEOPLE": 5, "ENTRIES": 200, "REPEATS": 1, "CLIENTS": 2, "RELOCKS": 1}
    for name, value in small.items():
        monkeypatch.setattr(pages, name, value)
    report = pages.report(classic_bundle.path)
    for measure in [*pages.PAGES, "Latest relock, 2 clients flooding"]:
        assert f"| {measure} |" in " ".join(report.split())
