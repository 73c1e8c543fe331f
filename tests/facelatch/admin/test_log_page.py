import time

from facelatch.api import Entry


def test_the_log_is_filtered_paged_counted_and_checked(admin, api):
    ada, now = api.add_person("Ada"), time.time()
    api.store.log.append([Entry(0, now - 40 * 86400, "unlocked", "pin", ada.id)])
    api.store.log.append([Entry(0, now, "unlocked", "card", ada.id)] * 60)
    api.store.log.append([Entry(0, now, "denied", "too_dark")] * 2)

    def count(**query):
        return len(admin.get("/api/log", params={"limit": 1000, **query}).json())

    assert [count(kind=kind) for kind in ("entries", "refusals", "changes")] == [61, 2, 2]
    assert (count(search="dark"), count(person=ada.id), count(until="30d")) == (2, 62, 1)
    days = admin.get("/api/log/days").json()
    assert [sum(day[key] for day in days) for key in ("unlocked", "denied")] == [60, 2]
    first = admin.get("/log?kind=entries&search=&since=&until=").text
    older = first.split('href="?')[1].split('"')[0].replace("&amp;", "&")
    assert [
        html.count("Unlocked for Ada") for html in (first, admin.get(f"/log?{older}").text)
    ] == [
        50,
        11,
    ]
    assert "too dark; add light" in admin.get("/log").text
    assert len(admin.get("/api/log/csv?kind=refusals").text.splitlines()) == 3
    assert "not a date" in admin.get("/log?since=soon").text
    assert admin.get("/api/log/check").json()["intact"]
    api.store.database.change("DELETE FROM log WHERE id = 30")
    assert not admin.get("/api/log/check").json()["intact"]
