from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.mqtt.tickets import RENEW_SECONDS, VALID_SECONDS, Tickets


def test_a_command_survives_crossing_its_successor():
    now = [0.0]
    tickets = Tickets(lambda: now[0])
    first = tickets.current()
    now[0] = RENEW_SECONDS + 1
    second = tickets.current()
    assert second != first
    assert tickets.redeem(first.encode())
    assert not tickets.redeem(second.encode())


def test_other_words_neither_unlock_nor_spoil_the_ticket():
    tickets = Tickets()
    command = tickets.current().encode()
    for payload in (b"", b"UNLOCK", b"UNLOCK ", command[:-1], command + b"0", b"\xff"):
        assert not tickets.redeem(payload)
    assert tickets.redeem(command)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 20), st.booleans(), st.integers(0, 5))))
def test_no_command_works_twice_or_late(steps):
    now = [0.0]
    tickets = Tickets(lambda: now[0])
    born, used = {tickets.current(): 0.0}, set()
    for seconds, announce, back in steps:
        now[0] += seconds
        if announce:
            born.setdefault(tickets.current(), now[0])
        command = list(born)[-1 - back % len(born)]
        if tickets.redeem(command.encode()):
            assert command not in used
            assert now[0] - born[command] < VALID_SECONDS
            used.add(command)
