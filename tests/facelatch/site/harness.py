"""A site in real processes on loopback: an office, its server, links and doors."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

from facelatch.admin.tls import ensure_certificate
from facelatch.api import Facelatch
from facelatch.door.client import DoorClient
from facelatch.door.feed import status_of
from facelatch.home import Home
from facelatch.settings import update_settings
from facelatch.site import server
from facelatch.site.joining import join_site
from facelatch.site.office import Site

#: Generous, for a loaded machine. Nothing waits this long unless a test is failing.
PATIENCE = 90


def eventually(condition):
    give_up = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never came about"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Machine:
    """A home, and the processes that run in it."""

    def __init__(self, path, name, output):
        self.name = name
        self.home = Home(path)
        self.api = Facelatch(self.home, "Sam", create=True)
        self.site = Site(self.api)
        self.client = DoorClient(self.home, PATIENCE)
        self.output = output
        self.link = self.door = None

    def command(self, *arguments, check=True):
        done = subprocess.run(self._line(arguments), capture_output=True, text=True, input="")
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *arguments):
        return [json.loads(line) for line in self.command(*arguments, "--json").stdout.splitlines()]

    def start_link(self):
        self.link = self._start("site", "run")

    def start_door(self, *options, entry=("card", "pin")):
        update_settings(self.home, {"door": {"entry": list(entry), "unlock_seconds": 1}})
        self.door = self._start("run", "--lock", "simulated", *options)
        eventually(lambda: status_of(self.home))

    def kill_link(self):
        self.link.kill()
        self.link.wait()

    def card(self, number):
        """The reason that the running door gives for opening to this card, or for refusing it."""
        self.client.lock("test")
        event = self.client.present("card", number)
        return "unlocked" if event.event == "unlocked" else event.reason

    def roster(self):
        """All that should be the same everywhere. A door lacks consent where it lacks the face."""
        roster = self.api.store.roster.export()
        for person in roster["people"].values():
            del person["consent"]
        return roster

    def faces(self):
        return {person.name for person in self.api.people() if person.looks}

    def stop(self):
        for process in filter(None, (self.link, self.door)):
            process.terminate()
        for process in filter(None, (self.link, self.door)):
            process.wait(PATIENCE)

    def _line(self, arguments):
        return [sys.executable, "-m", "facelatch", "--home", self.home.path, *map(str, arguments)]

    def _start(self, *arguments):
        with self.output.open("ab") as output:
            return subprocess.Popen(self._line(arguments), stdout=output, stderr=output)


class Network:
    """Makes machines, and stops them all at the end."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.doors = []
        self.own_servers = None
        self.cleanup = ExitStack()

    def machine(self, name, folder=None):
        machine = Machine((folder or self.folder) / name, name, self.folder / f"{name}.log")
        self.cleanup.callback(machine.api.close)
        self.cleanup.callback(self._finish, machine)
        return machine

    def create(self, folder=None, **site_settings):
        self.office = self.machine("office", folder)
        if site_settings:
            update_settings(self.office.home, {"site": site_settings})
        self.office.site.create(f"127.0.0.1:{self.port}")
        return self.office

    def create_with_own_servers(self, count):
        own = self.own_servers = OwnServers(self, count)
        addresses = [f"127.0.0.1:{port}" for port in own.ports]
        office = self.create(servers=addresses, ca_certificate=str(own.authority))
        own.start(server.accounts_file(office.home))
        office.start_link()
        eventually(lambda: "Connected" in office.output.read_text())
        return office, own

    def add_door(self, name, folder=None, **site_settings):
        door = self.machine(name, folder)
        if site_settings:
            update_settings(door.home, {"site": site_settings})
        code = self.office.site.invite(name).code
        if self.own_servers:
            self.own_servers.reload()
        join_site(door.api, code)
        door.start_link()
        self.doors.append(door)
        return door

    def cable(self):
        cable = Cable(self.port)
        self.cleanup.callback(cable.close)
        return cable

    def state(self, door):
        return next(state for state in self.office.site.doors() if state.name == door.name)

    def settle(self, *doors):
        """Wait until these doors have the office's roster, and the office each entry once."""
        for door in doors or self.doors:
            eventually(lambda door=door: door.roster() == self.office.roster())
            eventually(lambda door=door: self._arrived(door) == self._written(door))

    def _written(self, door):
        return sorted((e.time, e.event, e.detail) for e in door.api.store.log.entries())

    def _arrived(self, door):
        entries = self.office.api.store.log.entries()
        return sorted((e.time, e.event, e.detail) for e in entries if e.door == door.name)

    def _finish(self, machine):
        machine.stop()
        output = machine.output.read_text() if machine.output.exists() else ""
        print(f"--- {machine.name}\n{output}")
        assert "Traceback" not in output


class OwnServers:
    """One server or a cluster, of the owner's own, with the office's accounts file."""

    def __init__(self, network, count):
        self.folder = network.folder
        self.ports = [free_port() for _ in range(count)]
        self.routes = [free_port() for _ in range(count)]
        self.certificates = network.machine("certificates").home
        ensure_certificate(self.certificates)
        self.authority = self.certificates.tls_certificate
        self.processes = {}
        network.cleanup.callback(self.stop)

    def start(self, accounts):
        tls = self.certificates
        routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in self.routes)
        for number, (port, route) in enumerate(zip(self.ports, self.routes, strict=True)):
            path = self.folder / f"n{number}.conf"
            cluster = f'cluster {{ name: own, listen: "127.0.0.1:{route}", routes: [{routes}] }}'
            path.write_text(f"""
                server_name: n{number}
                listen: "127.0.0.1:{port}"
                max_payload: 8MB
                tls {{ cert_file: "{tls.tls_certificate}", key_file: "{tls.tls_key}" }}
                jetstream {{ store_dir: "{self.folder}/n{number}" }}
                {cluster if len(self.ports) > 1 else ""}
                accounts {{ include "{accounts.relative_to(self.folder)}" }}
            """)
            line = [server.find_program(), "--config", path, "--log", path.with_suffix(".log")]
            self.processes[f"n{number}"] = subprocess.Popen(line)

    def reload(self):
        for process in self.processes.values():
            process.send_signal(signal.SIGHUP)

    def stop(self):
        for process in self.processes.values():
            process.kill()
            process.wait()


class Cable:
    """A relay to the server's port. While it is cut, it swallows everything without a word."""

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = []
        self._is_cut = False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_cut = True

    def mend(self):
        """Connections that lost data are reset, as they would be by then."""
        self._reset()
        self._is_cut = False

    def close(self):
        self._sockets.append(self._listener)
        self._reset()

    def _reset(self):
        while self._sockets:
            with self._sockets.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                try:
                    far = socket.create_connection(("127.0.0.1", self._port))
                except OSError:
                    near.close()
                    continue
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self._is_cut:
                    target.sendall(data)
        with suppress(OSError):
            if not self._is_cut:
                target.shutdown(socket.SHUT_RDWR)
