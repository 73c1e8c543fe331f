import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.hardware.readers.wiegand import Pulse, PulseDecoder
from facelatch.store.cards import parse_card
from tests.facelatch.door.fake_gpiod import card_bits, key_frames


def read(*frames, spacing=0.002, gap=0.1, lose=None, swap=None, reader=None):
    reader, pulses, now, number = reader or PulseDecoder(), [], 0.0, 0
    for frame in frames:
        for bit in frame:
            now, number = now + spacing, number + 1
            if number != lose:
                pulses.append(Pulse(number, now, int(bit)))
        now += gap
    if swap is not None:
        pulses[swap : swap + 2] = pulses[swap + 1], pulses[swap]
    readings = [*map(reader.pulse, pulses), reader.settle(now)]
    return [(reading.kind, reading.value) for reading in readings if reading]


def with_parity(data, checks):
    """`checks` are the makers' tables: each parity bit, the bits that it covers, and 1 if odd."""
    bits = [0, *map(int, data)]  # Their positions count from 1.
    for position, covered, odd in checks:
        bits[position] = (sum(bits[i] for i in covered) + odd) % 2
    return "".join(map(str, bits[1:]))


def pairs(first, last):
    return [i + step for i in range(first, last, 3) for step in (0, 1)]


LONGER_CARDS = [
    (f"{0x1A2B3C4D:032b}", "1A:2B:3C:4D"),
    (f"{0x04A1B2C3D4E5F6:056b}", "04 a1 b2 c3 d4 e5 f6"),
    (
        with_parity(f"0{0x04A1B2C3D4E5F6:056b}0", [(1, range(2, 30), 0), (58, range(30, 58), 1)]),
        "0x04A1B2C3D4E5F6",
    ),
    (
        with_parity(
            f"00{4095:012b}{987654:020b}0",
            [(2, pairs(3, 34), 0), (35, pairs(2, 33), 1), (1, range(2, 36), 1)],
        ),
        "4095:987654",
    ),
    (
        with_parity(f"0{200001:018b}{45678:016b}0", [(1, range(2, 19), 0), (36, range(19, 36), 1)]),
        "200001:45678",
    ),
    (
        with_parity(f"0{65000:016b}{500001:019b}0", [(1, range(2, 20), 0), (37, range(19, 37), 1)]),
        "65000:500001",
    ),
    (
        with_parity(
            f"00{4000001:022b}{8000001:023b}0",
            [(2, pairs(4, 47), 0), (48, pairs(3, 46), 1), (1, range(2, 49), 1)],
        ),
        "4000001:8000001",
    ),
]


@pytest.mark.parametrize(("bits", "printed"), LONGER_CARDS)
def test_longer_cards_are_read_as_they_are_printed(bits, printed):
    assert read(bits) == [("card", parse_card(printed))]
    if len(bits) not in (32, 56):
        for at, bit in enumerate(bits):
            assert read(bits[:at] + "10"[int(bit)] + bits[at + 1 :]) == [("bad", "")]


def test_edges_that_the_kernel_queued_out_of_order_are_put_back():
    for swap in range(25):
        assert read(card_bits(170, 21845), swap=swap) == [("card", "170:21845")]


@pytest.mark.parametrize("pin", ["482913", "048213", "92837465"])
def test_a_keypad_that_sends_a_whole_pin_never_sends_a_card(pin):
    frames = card_bits(0, int(pin), 34), card_bits(1, 2)
    assert read(*frames, reader=PulseDecoder(34)) == [("pin", pin), ("card", "1:2")]


@pytest.mark.parametrize("noise", [["10" * 1000], ["1"] * 50, ["10101"] * 50])
def test_a_chattering_line_is_a_fault_and_does_not_flood_the_log(noise):
    reader = PulseDecoder()
    readings = read(*noise, card_bits(1, 2), reader=reader)
    assert reader.chattering
    assert len(readings) <= 8
    assert readings[-1] == ("card", "1:2")
    reader.settle(reader.deadline)
    assert not reader.chattering


def test_slow_garbage_is_a_fault_too():
    reader = PulseDecoder()
    assert len(read(*["10101"] * 500, gap=1.5, reader=reader)) < 40
    assert reader.chattering


def test_the_end_of_a_burst_of_noise_is_no_card():
    for length in range(129, 200):
        assert all(value == "" for _, value in read("1" * length + card_bits(1, 2)))


def test_frames_written_out_bit_by_bit():
    assert read("1" + "00000001" + "0000000000000001" + "0") == [("card", "1:1")]
    assert read("1" + "1000000000000000" + "0000000000000011" + "1") == [("card", "32768:3")]
    assert read("11100001", "11110000", "01001011") == [("pin", "10")]


@settings(derandomize=True, deadline=None)
@given(st.data(), st.sampled_from([26, 34]), st.sampled_from([0.0002, 0.02]))
def test_every_card_is_read_and_no_damaged_one(data, length, spacing):
    facility = data.draw(st.integers(0, 2 ** (length - 18) - 1))
    number = data.draw(st.integers(0 if facility else 1, 65535))
    bits, at = card_bits(facility, number, length), data.draw(st.integers(0, length - 1))
    assert read(bits, spacing=spacing) == [("card", f"{facility}:{number}")]
    flipped = bits[:at] + "10"[int(bits[at])] + bits[at + 1 :]
    assert read(flipped, spacing=spacing) == [("bad", "")]
    for other_length in (bits[:at] + bits[at + 1 :], bits + "0000", bits * 3):
        assert read(other_length, spacing=spacing) == [("unknown", "")]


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
