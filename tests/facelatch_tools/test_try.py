import os
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from facelatch_tools.main import main
from tests.clips import write_clip
from tests.facelatch.door.soak_vision import framed


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "keep"), [(signal.SIGHUP, False), (signal.SIGINT, True)])
def test_it_serves_a_door_and_leaves_nothing_unless_asked(
    classic_bundle, orl, tmp_path, stop, keep
):
    clip, scratch = tmp_path / "visit.avi", tmp_path / "scratch"
    write_clip(clip, [framed(orl / "s5/1.pgm")] * 15)
    scratch.mkdir()
    command = [sys.executable, "-m", "facelatch_tools", "try", "--no-browser", "--source", clip]
    command += ["--bundle", classic_bundle.path, *(["--keep", tmp_path / "kept"] * keep)]
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as trial:
        try:
            address = trial.stdout.readline().split()[-1]
            starts = (line for line in trial.stdout if "The door program started" in line)
            assert next(starts) and next(starts), "the clip is played again"  # noqa: PT018
            assert httpx.get(address, timeout=30, trust_env=False).status_code == 200
        finally:
            trial.send_signal(stop)
            trial.communicate(timeout=30)
    assert trial.returncode == 0
    assert list(scratch.iterdir()) == []
    assert (tmp_path / "kept/facelatch.db").exists() == keep


def test_a_missing_webcam_is_named_before_any_work(tmp_path):
    result = CliRunner().invoke(main, ["try", "--source", str(tmp_path / "video9")])
    assert (result.exit_code, "name a webcam or a clip" in result.output) == (2, True)
