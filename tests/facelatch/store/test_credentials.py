import pytest

from facelatch.api import NotFound
from facelatch.errors import FacelatchError, Refusal
from facelatch.store import pin_hashes
from facelatch.store.cards import card_name, parse_card
from facelatch.store.credentials import parse_pin


@pytest.mark.parametrize(
    "typed", ["123:45678", "123, 45678", "123-45678", "0008106606", " 0x7BB26E ", "123/45678"]
)
def test_a_card_is_the_same_however_it_is_printed(typed):
    assert parse_card(typed) == card_name(0x7BB26E) == "123:45678"


@pytest.mark.parametrize("typed", ["", "0", f"1:{2**23}", "8.1E+06", "123,456", str(2**56), "card"])
def test_unclear_cards_are_refused(typed):
    with pytest.raises(FacelatchError, match=r"[Cc]ard"):
        parse_card(typed)


@pytest.mark.parametrize(
    "typed",
    ["4829", "48291a", "4" * 13, "000000", "123456", "987654", "121212", "111222", "٤٨٢٩١٣"],
)
def test_weak_or_untypable_pins_are_refused_without_being_repeated(typed):
    with pytest.raises(FacelatchError) as error:
        parse_pin(typed)
    assert typed not in str(error.value)


def test_a_pin_names_its_holder_with_one_hash(api, store, monkeypatch):
    ids = {pin: api.add_person(pin[::-1], pin=pin).id for pin in ("048291", "739182", "582047")}
    calls, stretch = [], pin_hashes.stretch
    monkeypatch.setattr(pin_hashes, "stretch", lambda *a: calls.append(a) or stretch(*a))
    assert store.credentials.pin_holder("048291") == ids["048291"]
    assert len(calls) == 1
    assert store.credentials.pin_holder("48291") is None
    files = [file for file in api.home.path.rglob("*") if file.is_file()]
    assert not any(b"739182" in file.read_bytes() for file in files)


def test_pins_and_cards_have_one_holder(api, store):
    ann = api.add_person("Ann", pin="482913", cards=["1:2"])
    api.add_person("Bob")
    with pytest.raises(Refusal):
        api.set_pin("Bob", "482913")
    with pytest.raises(Refusal, match="belongs to Ann"):
        api.add_card("Bob", "65538")
    with pytest.raises(NotFound):
        api.remove_card("Bob", "1:2")
    assert store.credentials.pin_holder("482913") == store.credentials.card_holder("1:2") == ann.id


def test_what_is_taken_away_stops_working(api, store):
    api.add_person("Ann", pin="482913", cards=["1:2", "1:3"])
    pin = api.set_pin("Ann")
    api.remove_card("Ann", "1:2")
    assert store.credentials.pin_holder("482913") is store.credentials.card_holder("1:2") is None
    assert store.credentials.pin_holder(pin)
    api.remove("Ann")
    assert store.credentials.pin_holder(pin) is store.credentials.card_holder("1:3") is None


def test_pins_must_grow_with_their_number(store):
    store.credentials.check_length("482913", others=99)
    with pytest.raises(FacelatchError, match="over 6 digits"):
        store.credentials.check_length("482913", others=100)
    store.credentials.check_length("4829137", others=100)
