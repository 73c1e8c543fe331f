import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.home import Home
from facelatch.settings import (
    Settings,
    SettingsError,
    load_settings,
    render_settings,
    update_settings,
)
from facelatch.settings.model import sections
from facelatch.settings.relay import Relay
from facelatch.settings.writing import keep_last_good
from facelatch.system.instance import sole_door

ROOT = Path(__file__).parents[3]
SAMPLE = '[door]\nunlock_seconds = 2 # short\n[mqtt]\nname = "Entrée"\n'


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def test_no_file_means_the_defaults(home):
    assert load_settings(home) == Settings()


@pytest.mark.parametrize(
    "saved",
    [SAMPLE, "\ufeff" + SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.replace(" ", "\t").strip()],
)
def test_files_as_editors_save_them(home, saved):
    home.settings.write_bytes(saved.encode())
    loaded = load_settings(home)
    assert (loaded.door.unlock_seconds, loaded.mqtt.name) == (2, "Entrée")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[door]\nunlock_secs = 3", "did you mean unlock_seconds under [door]?"),
        ("dry_run = true", "did you mean dry_run under [door]?"),
        ("[Door]\ndry_run = true", "did you mean [door]?"),
        ('[door]\ndry_run = "false"', "door.dry_run: write true or false"),
        ("[door]\ndry_run = True", "line 2"),
        ("[door]\nunlock_seconds = 2,5", "decimals with a point"),
        ("[door]\nunlock_seconds = 300", "less than or equal to 30"),
        ("[door]\nunlock_seconds = nan", "finite"),
        ('[door]\nentry = "face"', "write a list"),
        ('[door]\ntimezone = "Europe"', "no time zone"),
        ("[lock]\npin = 17", "pin and active go together"),
        ('[lock]\npin = 17\nactive = "low"', "use one of 5, 6"),
        ('[lock]\npin = 4\nactive = "high"', "while the Pi boots"),
        ('[lock]\npin = 17\nactive = "high"\n[io]\nbuzzer = 17', "both pin 17"),
        ("[io]\nbuzzer = 40", "BCM number"),
        ("[io]\nwiegand_d0 = 20", "set both"),
        ("format = 2", "upgrade facelatch"),
        ("door = 3", "square brackets"),
        pytest.param("a = 1" + "0" * 5000, "digits", id="long number"),
        pytest.param("a = " + "[" * 5000, "recursion", id="deep list"),
        pytest.param("#" * 2**21, "over 1 MB", id="huge"),
    ],
)
def test_a_fault_is_named_with_its_fix_and_nothing_overwrites_it(home, text, message):
    home.settings.write_text(text)
    for use in (load_settings, lambda home: update_settings(home, {"door": {"log_days": 5}})):
        with pytest.raises(SettingsError, match=re.escape(message)) as caught:
            use(home)
        assert "\n" not in str(caught.value)
    assert home.settings.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(home, encoding):
    home.settings.write_text(SAMPLE, encoding)
    with pytest.raises(SettingsError, match="save it as UTF-8"):
        load_settings(home)


def test_messages_and_the_spare_copy_hold_no_broker_password(home):
    keep_last_good(home, update_settings(home, {"mqtt": {"username": "a", "password": "hunter2"}}))
    assert "hunter2" not in home.last_good_settings.read_text()
    with pytest.raises(SettingsError) as caught:
        update_settings(home, {"mqtt": {"username": None}})
    assert "hunter2" not in str(caught.value)


def test_an_update_keeps_the_owners_comments_and_saves_the_relay_apart(home):
    home.settings.write_text("# Back door\n" + SAMPLE)
    update_settings(home, {"lock": {"pin": 5, "active": "low"}, "mqtt": {"name": None}})
    assert home.settings.read_text().startswith("# Back door\n[door]\nunlock_seconds = 2 # short")
    assert load_settings(home).mqtt.name == "Front door"
    assert Relay.saved(home) == (5, "low")
    assert home.settings.stat().st_mode & 0o777 == 0o600


def test_setup_saves_the_new_relay_while_it_keeps_doors_from_starting(home):
    update_settings(home, {"lock": {"pin": 17, "active": "high"}})
    with sole_door(home):
        update_settings(home, {"lock": {"pin": 5, "active": "low"}})
    assert Relay.saved(home) == (5, "low")


def test_an_update_keeps_inline_comments_and_those_around_a_list_of_many_lines(home):
    text = '[door]\n# Ask Mum\nentry = [\n  "card", # fobs\n  "pin",\n]\nlog_days = 7 # a week\n'
    home.settings.write_text(text)
    update_settings(home, {"door": {"log_days": 8}})
    assert home.settings.read_text() == text.replace("7", "8")
    update_settings(home, {"door": {"entry": ["pin"]}})
    assert (
        home.settings.read_text() == '[door]\n# Ask Mum\nentry = ["pin"]\nlog_days = 8 # a week\n'
    )


def test_a_new_value_takes_the_place_of_its_commented_default(home):
    update_settings(home, {"door": {"dry_run": True}})
    expected = render_settings(Settings()).replace("\n# dry_run = false", "\ndry_run = true")
    assert home.settings.read_text() == expected


def test_a_real_lock_takes_a_face_alone_only_if_its_owner_chose_that(home):
    assert "face" in load_settings(home).ways()
    wired = update_settings(home, {"lock": {"pin": 17, "active": "high"}})
    chosen = update_settings(home, {"door": {"entry": ["face", "card", "pin"]}})
    for saved, alone in [(wired, False), (chosen, True)]:
        keep_last_good(home, saved)
        for each in (saved, load_settings(home, home.last_good_settings)):
            assert ("face" in each.ways(), "face" in each.ways(simulated=True)) == (alone, True)
            assert {"card", "pin"} <= set(each.ways())


def test_an_update_follows_any_style_of_toml(home):
    home.settings.write_text("door = { log_days = 7 }")
    update_settings(home, {"door": {"dry_run": True}})
    assert load_settings(home) == Settings.checked({"door": {"log_days": 7, "dry_run": True}})


@settings(derandomize=True, deadline=None, max_examples=40)
@given(name=st.text(min_size=1, max_size=40) | st.just('"\n[door]\ndry_run = true\\1\x7f\x1b'))
def test_any_text_stays_text(tmp_path_factory, name):
    home = Home(tmp_path_factory.mktemp("home"))
    update_settings(home, {"mqtt": {"name": name}})
    assert load_settings(home) == Settings.checked({"mqtt": {"name": name}})


def test_the_example_file_is_current_and_its_door_keys_work_when_uncommented(home):
    example = (ROOT / "firmware_config/facelatch.example.toml").read_text()
    assert example == render_settings(Settings())
    home.settings.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", example))
    loaded = load_settings(home)
    assert loaded.lock.relay == (17, "high")
    assert loaded.door == Settings().door.model_copy(update={"forced_alarm": True})


def test_the_manual_lists_every_key():
    manual = (ROOT / "docs/settings.md").read_text()
    keys = [key for section in sections(Settings()).values() for key, _ in section]
    assert [key for key in keys if f"`{key}`" not in manual] == []
