"""What can be tried without root. `.ci/installer/check.sh` runs the whole installer."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "firmware_config"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def call(function, boot):
    script = f'source "$1"; {function} "$2"'
    assert run("bash", "-c", script, "test", FOLDER / "install.sh", boot).returncode == 0


@pytest.mark.parametrize("text", [b"", b"[pi4]\nx=1\n", b"[pi4]\r\nx=1\r\n", b"x=1", b"[all]\n"])
def test_boot_lines_are_added_once_and_removed_without_trace(tmp_path, text):
    config, own = tmp_path / "config.txt", tmp_path / "facelatch.txt"
    config.write_bytes(text)
    call("add_boot_lines", tmp_path)
    assert "dtparam=strict_gpiod" in own.read_text().splitlines()
    own.write_text("gpio=17=op,dl\n")
    call("add_boot_lines", tmp_path)
    assert config.read_bytes() == text + b"\n[all]\ninclude facelatch.txt\n"
    assert own.read_text() == "gpio=17=op,dl\n"
    call("remove_boot_lines", tmp_path)
    assert config.read_bytes() == text
    assert not own.exists()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"rootwait", b"rootwait cgroup_enable=memory"),
        (b"rootwait\r\n\r\n", b"rootwait cgroup_enable=memory\r\n\r\n"),
        (b"quiet cgroup_enable=memory\n", b"quiet cgroup_enable=memory\n"),
    ],
)
def test_the_memory_cgroup_is_switched_on_and_the_owners_choice_kept(tmp_path, before, after):
    (tmp_path / "config.txt").touch()
    cmdline = tmp_path / "cmdline.txt"
    cmdline.write_bytes(before)
    for _ in range(2):
        call("add_boot_lines", tmp_path)
        assert cmdline.read_bytes() == after
    call("remove_boot_lines", tmp_path)
    assert cmdline.read_bytes() == before


def test_a_failed_upgrade_leaves_the_data_exactly_as_it_was(tmp_path):
    before, data = tmp_path / "before", tmp_path / "data"
    (before / "keys").mkdir(parents=True)
    for name in ("facelatch.db", "keys/ada"):
        (before / name).write_text("old")
    shutil.copytree(before, data)
    (data / "new folder").mkdir()
    for name in ("facelatch.db", "facelatch.db-wal", "keys/new", "new folder/file"):
        (data / name).write_text("new")
    call(f'restore_snapshot "{before}"', data)
    assert run("diff", "-r", before, data).returncode == 0


def test_pip_leaves_out_the_systems_extra_index(tmp_path):
    (tmp_path / "pip.conf").write_text("[global]\nextra-index-url = file:///rebuilt\n")
    pip = f"PIP_CONFIG_FILE={tmp_path}/pip.conf {sys.executable} -m pip download --retries=0"
    pip += f" --dest={tmp_path} --index-url=file://{tmp_path} absent"
    script = f'unset PIP_EXTRA_INDEX_URL; {pip}; echo ====; source "$1"; {pip}'
    before, after = run("bash", "-c", script, "test", FOLDER / "install.sh").stdout.split("====")
    assert "rebuilt" in before
    assert str(tmp_path) in after
    assert "rebuilt" not in after


def test_lines_added_after_ours_keep_their_filter(tmp_path):
    config = tmp_path / "config.txt"
    config.write_bytes(b"[pi4]\r\n[all]\r\ninclude facelatch.txt\r\ny=2\r\n")
    call("remove_boot_lines", tmp_path)
    assert config.read_bytes() == b"[pi4]\r\n[all]\r\ny=2\r\n"


@pytest.mark.parametrize("arguments", [["--upgrade"], ["--bundle"], ["--purge", "now"]])
def test_unknown_arguments_get_the_usage(arguments):
    done = run("bash", FOLDER / "install.sh", *arguments)
    assert done.returncode == 2
    assert done.stderr.startswith("usage:")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize("name", sorted(unit.stem for unit in FOLDER.glob("systemd/*.service")))
def test_units_are_valid_and_hardened(tmp_path, name):
    unit = tmp_path / f"{name}.service"
    text = "".join((FOLDER / "systemd" / file).read_text() for file in (unit.name, "sandbox.conf"))
    unit.write_text(text.replace("/opt/facelatch/current/bin/facelatch", "/bin/true"))
    for arguments in (
        ["verify", "--recursive-errors=no"],  # Without the flag, a misspelt key passes.
        ["security", "--offline=true", "--threshold=25"],
    ):
        done = run("systemd-analyze", *arguments, unit)
        assert done.returncode == 0, done.stdout + done.stderr
