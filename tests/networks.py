"""What stands around a shared service, each on loopback: Sentinel, a relay, certificates and nginx."""

import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress

import pytest

from tests.harness import Process, Redis, eventually, free_port


def replicated_pair(stack, folder):
    """A primary, and its replica."""
    servers = []
    for name in "one", "two":
        (folder / name).mkdir()
        servers.append(stack.enter_context(Redis(folder / name, (*Redis.DURABLE, "--repl-diskless-sync-delay", "0"))))
    follow(servers[1], servers[0])
    return servers


def follow(replica, primary):
    eventually(lambda: replica.client.replicaof("127.0.0.1", primary.port))
    eventually(lambda: replica.client.info()["master_link_status"] == "up")


class Watched(ExitStack):
    """A primary and a replica under one Sentinel."""

    def __init__(self, folder):
        super().__init__()
        self.primary, self.replica = replicated_pair(self, folder)
        settings = "monitor main 127.0.0.1 {} 1", "down-after-milliseconds main 700", "failover-timeout main 2000"
        (path := folder / "sentinel.conf").write_text(
            "".join(f"sentinel {own}\n" for own in settings).format(self.primary.port)
        )
        self.sentinel = self.enter_context(Redis(folder, (str(path), "--sentinel")))
        self.url = f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{self.sentinel.port}/main"

    def fail_over(self):
        """The primary is killed, and comes back as the replica."""
        eventually(lambda: [own for own in self.sentinel.client.sentinel_slaves("main") if own["flags"] == "slave"])
        self.primary.kill()
        self.primary, self.replica = self.replica, self.primary
        eventually(lambda: self.sentinel.client.sentinel_master("main")["port"] == self.primary.port)
        self.replica.start()
        follow(self.replica, self.primary)


class Relay:
    """Passes each new connection on to `target`, as a DNS name does. It can lose the reply to a request."""

    def __init__(self, target):
        self.target, self.losing = target, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, cut = self._listener.accept()[0], threading.Event()
                far = socket.create_connection(("127.0.0.1", self.target))
                for ends in (near, far, cut, True), (far, near, cut, False):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink, cut, is_request):
        with suppress(OSError), source:
            while (data := source.recv(1 << 16)) and not cut.is_set():
                if is_request and self.losing and self.losing[0] in data:
                    self.losing.pop(0)
                    cut.set()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


def certificate(folder):
    """For 127.0.0.1, signed by itself: its file, and its key's."""
    paths = folder / "certificate.pem", folder / "key.pem"
    names = "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", *names]
    subprocess.run([*command, "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True)
    return paths


class Nginx(Process):
    """Ends TLS, and passes /fill/ on. It sends no forwarding header, and the upstream's own name as the Host."""

    def __init__(self, folder, port, upstream_port, cuts_path=True):
        if not (program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
            pytest.skip("nginx is not installed")
        self.certificate, key = certificate(folder)
        temporary = "".join(f"{own}_temp_path .;" for own in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log off; {temporary} client_max_body_size 0;
              server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {self.certificate}; ssl_certificate_key {key};
                location /fill/ {{ proxy_pass http://127.0.0.1:{upstream_port}{"/" * cuts_path}; }} }} }}"""
        )
        super().__init__([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        eventually(listens)
