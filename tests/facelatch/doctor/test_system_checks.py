from types import SimpleNamespace

import pytest

from facelatch.doctor import service, system_checks
from facelatch.settings import Settings
from facelatch.settings.relay import Relay


def test_another_computer_is_not_asked_about_a_pi(home):
    checks = (system_checks.check_power, system_checks.check_heat, system_checks.check_strict_gpiod)
    assert {check().status for check in checks} == {"skipped"}
    assert system_checks.check_boot_level(home, Settings()).status == "skipped"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("throttled=0x0", "ok"),
        ("throttled=0x80008", "ok"),
        ("throttled=0x50000", "warning"),
        ("throttled=0x50005", "fault"),
        ("VCHI initialization failed", "warning"),
    ],
)
def test_power(pi, reply, status):
    pi.program("vcgencmd", f"echo {reply}")
    assert system_checks.check_power().status == status


@pytest.mark.parametrize(("reading", "status"), [("51200\n", "ok"), ("82000\n", "warning")])
def test_heat(pi, reading, status):
    pi.write("sys/class/thermal/thermal_zone0/temp", reading)
    assert system_checks.check_heat().status == status


@pytest.mark.parametrize(
    ("network", "trusted", "hardware", "status"),
    [
        (True, False, "0", "ok"),
        (False, False, "1", "warning"),
        (False, True, "1", "ok"),
        (False, True, "0", "fault"),
    ],
)
def test_clock(pi, monkeypatch, network, trusted, hardware, status):
    monkeypatch.setattr(system_checks, "clock_is_set", lambda: network)
    pi.write("sys/class/rtc/rtc0/hctosys", hardware)
    settings = Settings.checked({"door": {"trust_clock": trusted}})
    assert system_checks.check_clock(settings).status == status


@pytest.mark.parametrize(
    ("megabytes", "mount", "status"),
    [
        (9000, "ext4 rw,errors=remount-ro", "ok"),
        (200, "ext4 rw", "warning"),
        (3, "ext4 rw", "fault"),
        (9000, "ext4   ro,noatime", "fault"),
        (9000, "overlay rw", "fault"),
    ],
)
def test_disk(pi, home, monkeypatch, megabytes, mount, status):
    pi.program("findmnt", f"echo '{mount}'")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=megabytes << 20))
    assert system_checks.check_disk(home).status == status


@pytest.mark.parametrize(
    ("model", "status"),
    [("4 Model B Rev 1.5", "ok"), ("5 Model B Rev 1.0", "fault"), ("Compute Module 5", "fault")],
)
def test_strict_gpiod_is_read_from_the_headers_own_driver(pi, model, status):
    pi.write("proc/device-tree/model", f"Raspberry Pi {model}\0")
    pi.write("sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs", "N\n")
    pi.write("sys/module/pinctrl_rp1/parameters/persist_gpio_outputs", "Y\n")
    assert system_checks.check_strict_gpiod().status == status


def test_strict_gpiod_that_is_written_only_needs_a_reboot(pi):
    assert system_checks.check_strict_gpiod().status == "warning"
    pi.write("sys/module/pinctrl_rp1/parameters/persist_gpio_outputs", "Y\n")
    assert system_checks.check_strict_gpiod().fix == "reboot"
    pi.write("boot/firmware/config.txt", "#include facelatch.txt\n")
    assert "dtparam=strict_gpiod" in system_checks.check_strict_gpiod().fix


def test_the_boot_level_must_be_that_of_the_relay(pi, home):
    settings = Settings.checked({"lock": {"pin": 5, "active": "low"}})
    assert system_checks.check_boot_level(home, settings).status == "warning"
    service.save_boot_line(Relay(17, "high"))
    assert system_checks.check_boot_level(home, settings).status == "fault"
    service.save_boot_line(Relay(5, "low"))
    assert system_checks.check_boot_level(home, settings).status == "ok"
    assert service.boot_lines() == ["dtparam=strict_gpiod", "gpio=5=op,dh,pu"]


@pytest.mark.parametrize("network", [True, False])
@pytest.mark.parametrize(("microvolts", "status"), [("4273\n", "fault"), ("3070082\n", "ok")])
def test_a_trusted_clock_needs_its_battery(pi, monkeypatch, network, microvolts, status):
    monkeypatch.setattr(system_checks, "clock_is_set", lambda: network)
    pi.write("sys/class/rtc/rtc0/hctosys", "1")
    pi.write("sys/class/rtc/rtc0/battery_voltage", microvolts)
    settings = Settings.checked({"door": {"trust_clock": True}})
    assert system_checks.check_clock(settings).status == status


def test_swap_is_a_fault_until_the_memory_cgroup_is_on(pi, home):
    pi.write("proc/swaps", "Filename Type Size Used Priority\n")
    assert system_checks.check_swap(home).status == "ok"
    pi.write("proc/swaps", "Filename Type Size Used Priority\n/var/swap file 524284 0 -2\n")
    pi.write("sys/fs/cgroup/cgroup.controllers", "cpuset cpu io pids\n")
    assert "installer" in system_checks.check_swap(home).fix
    pi.write("boot/firmware/cmdline.txt", "rootwait cgroup_enable=memory\n")
    assert system_checks.check_swap(home).fix == "reboot"
    pi.write("sys/fs/cgroup/cgroup.controllers", "cpuset cpu io memory pids\n")
    assert system_checks.check_swap(home).status == "ok"
