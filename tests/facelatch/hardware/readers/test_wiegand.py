import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.hardware.readers.wiegand import Wiegand
from tests.facelatch.door.fake_gpiod import card_bits, key_frames


def read(*frames, spacing=0.002, gap=0.1, lose=None):
    reader, readings, now, number = Wiegand(), [], 0.0, 0
    for frame in frames:
        for bit in frame:
            now, number = now + spacing, number + 1
            if number != lose:
                readings.append(reader.pulse(int(bit), now, number))
        now += gap
    readings.append(reader.settle(now))
    return [(reading.kind, reading.value) for reading in readings if reading]


def test_frames_written_out_bit_by_bit():
    assert read("1" + "00000001" + "0000000000000001" + "0") == [("card", "1:1")]
    assert read("1" + "1000000000000000" + "0000000000000011" + "1") == [("card", "32768:3")]
    assert read("11100001", "11110000", "01001011") == [("pin", "10")]


@settings(derandomize=True, deadline=None)
@given(st.data(), st.sampled_from([26, 34]), st.sampled_from([0.0002, 0.02]))
def test_every_card_is_read_and_no_damaged_one(data, length, spacing):
    facility = data.draw(st.integers(0, 2 ** (length - 18) - 1))
    number = data.draw(st.integers(0, 65535))
    bits, at = card_bits(facility, number, length), data.draw(st.integers(0, length - 1))
    assert read(bits, spacing=spacing) == [("card", f"{facility}:{number}")]
    flipped = bits[:at] + "10"[int(bits[at])] + bits[at + 1 :]
    for damaged in (flipped, bits[:at] + bits[at + 1 :], bits + "0", bits * 3):
        assert read(damaged, spacing=spacing) == [("bad", "")]


def test_a_lost_edge_spoils_its_frame_even_if_the_rest_looks_whole():
    assert read("1" + card_bits(1, 2), card_bits(3, 4), lose=1) == [("bad", ""), ("card", "3:4")]


@pytest.mark.parametrize("length", [4, 8])
@pytest.mark.parametrize(
    ("keys", "pins"),
    [
        ("048213#", ["048213"]),
        ("99*048213#", ["048213"]),
        ("##*#", []),
        ("12#34#", ["12", "34"]),
        ("1" * 40 + "#", ["1" * 13]),
    ],
)
def test_keypad(keys, pins, length):
    assert read(*key_frames(keys, length)) == [("pin", pin) for pin in pins]


def test_digits_left_on_the_keypad_are_forgotten():
    assert read(*key_frames("123#"), gap=11) == []


def test_a_spike_is_ignored():
    assert read(*key_frames("12"), "1", *key_frames("3#")) == [("pin", "123")]
