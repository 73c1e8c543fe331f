"""Prints what the Door page says for some seconds: watch_door_page.py NAME PASSWORD SECONDS.

Fails if it calls the door locked while the relay is on, or was never seen with the relay on.
"""

import json
import re
import ssl
import sys
import time
import urllib.request
from pathlib import Path

ADDRESS = "https://127.0.0.1:8443"
TRACE = Path("/sys/kernel/tracing/trace")


def relay_is_on() -> bool:
    return TRACE.read_text().rstrip().endswith("set 1")


def main(name: str, password: str, seconds: str) -> None:
    browser = urllib.request.build_opener(
        urllib.request.HTTPSHandler(context=ssl._create_unverified_context()),
        urllib.request.HTTPCookieProcessor(),
    )
    login = json.dumps({"name": name, "password": password}).encode()
    headers = {"Content-Type": "application/json", "Origin": ADDRESS}
    browser.open(urllib.request.Request(f"{ADDRESS}/api/session", login, headers))
    browser.open(ADDRESS)  # The first time is slow.
    Path("/run/watching").touch()
    seen, began = [], time.monotonic()
    while time.monotonic() < began + float(seconds):
        was_on, page = relay_is_on(), browser.open(ADDRESS).read().decode()
        state = re.findall(r'id="state".*?<h2>(.*?)</h2>\s*<p[^>]*>(.*?)</p>', page, re.DOTALL)
        sight = (was_on and relay_is_on(), *state[0], "Lock now" in page)
        if sight not in seen[-1:]:
            seen.append(sight)
            relay = "on" if sight[0] else "off"
            print(f"{time.monotonic() - began:4.1f} s, relay {relay}: {sight[1:]}")
        time.sleep(0.05)
    while_on = [sight for on, *sight in seen if on]
    assert while_on, "The page was never seen while the relay was on"
    for title, words, can_lock in while_on:
        assert title != "Locked"
        assert "nobody can get in" not in words.lower()
        assert can_lock


if __name__ == "__main__":
    main(*sys.argv[1:])
