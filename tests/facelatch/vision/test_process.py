"""The real process, with the test as its controller; and the real door on real clips."""

import json
import os
import queue
import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import cv2
import pytest

from facelatch.api import Facelatch
from facelatch.face.view import View
from facelatch.home import Home
from facelatch.ipc.framing import Channel
from facelatch.ipc.messages import (
    ClipEnded,
    Fault,
    Heartbeat,
    Proceed,
    Report,
    Start,
    Verdict,
)
from facelatch.reasons import Reason
from facelatch.settings.camera import CameraSettings
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision import client
from facelatch_tools.simulation.cast import frames
from facelatch_tools.simulation.rig import Rig, head_depth, placed
from tests.clips import write_clip


@pytest.fixture
def api(classic_bundle, tmp_path):
    with Facelatch(Home(tmp_path / ("deep" * 30) / "home"), create=True) as api:
        api.install_bundle(classic_bundle.path)
        yield api


@contextmanager
def vision(home, source, second_source=""):
    """Yields the reports. The clip stands still after each heartbeat until the next is read."""
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-m", "facelatch.vision", str(theirs.fileno())]
    process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
    theirs.close()
    ours.settimeout(60)
    start = Start(
        home=os.fsencode(home.path),
        source=os.fsencode(source),
        second_source=os.fsencode(second_source),
        camera=CameraSettings(),
        liveness=LivenessSettings(),
        check_liveness=False,
        fast=True,
    )
    ours.sendall(start.line())

    def reports(channel):
        while report := channel.receive(60):
            yield report
            if isinstance(report, Heartbeat):
                channel.send(Proceed())

    try:
        with Channel(ours, Report) as channel:
            yield reports(channel)
        process.wait(30)  # It must end by itself once its controller has gone.
    finally:
        process.kill()


def until(reports, kind):
    return next(report for report in reports if isinstance(report, kind))


def test_enrolling_and_removing_reach_the_running_process(api, classic, tmp_path):
    visit = [classic.member.image] * 6 + [classic.empty] * 8
    cv2.imwrite(str(photo := tmp_path / "ada.png"), classic.member.image)
    with vision(api.home, write_clip(tmp_path / "door.avi", visit * 3, rate=5)) as reports:
        first = until(reports, Verdict)
        assert (first.reason, first.failed) == (Reason.NOBODY_ENROLLED, False)
        api.enrol("Ada", [photo])
        time.sleep(1.5)
        assert until(reports, Verdict).reason is Reason.MATCH
        api.remove("Ada")
        time.sleep(1.5)
        assert until(reports, Verdict).reason is Reason.NOBODY_ENROLLED
        until(reports, ClipEnded)


def test_previews_and_enrolment_go_through_the_running_process(api, classic, tmp_path):
    clip = write_clip(tmp_path / "door.avi", [classic.head(classic.member).turned(0)] * 45, rate=2)
    assert not client.is_watching(api.home)
    with vision(api.home, clip) as reports:
        until(reports, Verdict)
        until(reports, Heartbeat)
        preview = client.preview(api.home)
        assert (preview.width, preview.jpeg[:2], preview.face.hint) == (640, b"\xff\xd8", None)
        assert preview.visit.reason is Reason.NOBODY_ENROLLED
        crops, told = [], []
        caller = threading.Thread(
            target=lambda: crops.extend(client.enrolment_crops(api.home, told.append))
        )
        caller.start()
        time.sleep(0.5)
        while caller.is_alive():
            until(reports, Heartbeat)
            caller.join(0.02 if len(told) < 28 else 1)
        assert [View.from_bytes(crop).is_whole for crop in crops] == [True] * 3
    with pytest.raises(client.VisionUnavailable):
        client.preview(api.home)


def test_a_pair_is_learnt_through_the_running_process(api, classic, tmp_path):
    chance, views = random.Random(0), []
    for _ in range(45):
        metres, at = (
            chance.uniform(0.45, 0.8),
            (chance.uniform(0.45, 0.7), chance.uniform(0.4, 0.6)),
        )
        face = placed(classic.member, metres, at)
        views.append((face.image, Rig().second_camera(head_depth(face, metres))(face.image)))
    clips = [write_clip(tmp_path / f"{k}.avi", [view[k] for view in views], rate=5) for k in (0, 1)]
    with vision(api.home, *clips) as reports:
        until(reports, Heartbeat)
        until(reports, Heartbeat)
        assert (client.health(api.home).cameras, client.health(api.home).geometry) == (2, "none")
        told = queue.SimpleQueue()
        caller = threading.Thread(target=client.learn_geometry, args=(api.home, told.put))
        caller.start()
        time.sleep(0.5)
        while not api.home.camera_pair.exists():
            until(reports, Heartbeat)
        caller.join()
        assert "step slowly back" in told.get().prompt
        assert client.health(api.home).geometry == "learnt"


def test_a_replaced_database_stops_the_process(api, classic, tmp_path):
    with vision(api.home, write_clip(tmp_path / "door.avi", [classic.empty] * 9)) as reports:
        until(reports, Heartbeat)
        shutil.copy(api.home.database, copy := tmp_path / "copy.db")
        copy.replace(api.home.database)
        time.sleep(1.5)
        assert "database was replaced" in until(reports, Fault).text


def test_a_bad_source_is_one_line_of_fault(api, tmp_path, capfd):
    (source := tmp_path / "bad\nclip.mp4").write_text("junk")
    with vision(api.home, source) as reports:
        assert until(reports, Fault).text.endswith("bad clip.mp4 is not a video that can be played")
    assert "moov" not in capfd.readouterr().err


def decisions(home, clip):
    options = ["--lock", "simulated", "--liveness", "off", "--fast", "--json", "--source", clip]
    command = [sys.executable, "-m", "facelatch", "--home", home.path, "run", *options]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    return [e["event"] for e in map(json.loads, lines) if e["event"] in ("denied", "unlocked")]


@pytest.mark.slow
def test_a_talking_clip_opens_for_its_own_speaker_alone(door_bundle, shared, tmp_path):
    clips = [[p for _, p in frames(clip)] for clip in sorted((shared / "clips/talking").iterdir())]
    assert len(clips) == 5
    played = write_clip(tmp_path / "door.avi", (p for clip in clips for p in clip[25:]), 25)
    for member, clip in enumerate(clips):
        with Facelatch(Home(tmp_path / f"home {member}"), create=True) as api:
            api.install_bundle(door_bundle.path)
            api.enrol("Speaker", [write_clip(tmp_path / "first.avi", clip[:25], 25)])
        expected = ["unlocked" if speaker == member else "denied" for speaker in range(5)]
        assert decisions(api.home, played) == expected
