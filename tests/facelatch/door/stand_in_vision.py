"""A vision process with no camera, which sends what a test writes into a pipe in the home."""

import base64
import json
import os
import select
import socket
import sys
import time
from pathlib import Path


def main():
    link = socket.socket(fileno=int(sys.argv[1]))
    start = json.loads(link.makefile().readline())
    home = Path(os.fsdecode(base64.b64decode(start["home"])))

    def send(**report):
        link.sendall(json.dumps(report).encode() + b"\n")

    if (fault := home / "camera-fault").exists():
        send(kind="fault", text=fault.read_text())
        return
    orders = os.open(home / "vision-orders", os.O_RDWR)
    visits, stuck_at = 0, None
    while True:
        send(kind="heartbeat", captured=stuck_at or time.monotonic())
        ready = select.select([orders, link], [], [], 0.1)[0]
        if link in ready and (told := link.recv(65536)):
            with (home / "vision-was-told").open("ab") as file:
                file.write(told)
        if orders not in ready:
            continue
        for order in map(json.loads, os.read(orders, 65536).splitlines()):
            if order["kind"] == "same_frame_for_ever":
                stuck_at = time.monotonic()
            elif order["kind"] == "verdict":
                visits += 1
                captured = time.monotonic() - order.pop("age", 0)
                send(**{"sequence": visits, "captured": captured, **order})
            else:
                send(**order)


if __name__ == "__main__":
    try:
        main()
    except ConnectionError:
        sys.exit()
