import time
from pathlib import Path

import pytest

from facelatch.api import Entry
from tests.facelatch.admin.sites import page_routes

AUDIT = Path(__file__).with_name("audit.js").read_text()


@pytest.mark.slow
def test_every_page_on_a_narrow_screen_in_light_and_dark(page, door, api):
    api.set_schedule("Days", "Mon-Fri 08:00-18:00; Sat 10:00-14:00")
    api.set_group("Members", "Days")
    person = api.add_person("W" * 100, cards=["1:2"], groups=["Members"], suspended=True)
    events = [("unlocked", "card"), ("denied", "suspended"), ("alarm", "tamper")]
    api.store.log.append(Entry(0, time.time(), *event, person.id) for event in events)
    page.set_viewport_size({"width": 320, "height": 640})
    for route in (route for route in page_routes() if route.path != "/banner"):
        page.goto(route.path_format.format(person_id=person.id))
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(AUDIT) == [], f"{route.path} in {scheme}"

    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert page.evaluate(AUDIT) == ["no name: <button></button>"]
