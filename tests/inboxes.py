"""A web server and a mail server on loopback, which keep what Apprise sends them."""

import asyncio
import contextlib
import email.policy
import json
import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
from aiosmtpd.smtp import SMTP

from loadstep.analysis.messages import load_settings, parse_limit, save_settings, settings_path

SECRET = "s3cr3t-t0ken"


class Inbox:
    """`letters` are (title, body). While `answers` is clear the server hangs, and takes nothing."""

    def __init__(self):
        self.letters, self.has_caller, self.answers = [], threading.Event(), threading.Event()
        self.answers.set()

    @property
    def headings(self):
        return [title.partition("Loadstep: ")[2] for title, _ in self.letters]

    def bodies(self, heading):
        return [body for (_, body), had in zip(self.letters, self.headings, strict=True) if had == heading]


@contextlib.contextmanager
def web_inbox():
    inbox = Inbox()
    inbox.status = 200

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            inbox.has_caller.set()
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not inbox.answers.is_set():
                inbox.answers.wait()
                return
            if (status := inbox.status) == 200:
                inbox.letters.append((sent["title"], sent["message"]))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        inbox.address = f"json://127.0.0.1:{server.server_port}/{SECRET}?rto=50"
        with _ending_couriers(inbox, server.shutdown):
            yield inbox


@contextlib.contextmanager
def mail_inbox():
    inbox, loop = Inbox(), asyncio.new_event_loop()

    class Handler:
        async def handle_DATA(self, _server, _session, envelope):
            inbox.has_caller.set()
            if not inbox.answers.is_set():
                while not inbox.answers.is_set():
                    await asyncio.sleep(0.01)
                return "451 Try again"
            sent = email.message_from_bytes(envelope.content, policy=email.policy.default)
            inbox.letters.append((sent["Subject"], sent.get_body().get_content()))
            return "250 OK"

    async def serve():
        async with await loop.create_server(lambda: SMTP(Handler(), hostname="localhost"), sock=listener):
            await is_over.wait()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    def stop():
        loop.call_soon_threadsafe(is_over.set)
        thread.join()
        loop.close()

    listener, is_over = socket.create_server(("127.0.0.1", 0)), asyncio.Event()
    inbox.address = (
        f"mailto://127.0.0.1:{listener.getsockname()[1]}?from=lab@example.org&to={SECRET}@example.org"
    )
    (thread := threading.Thread(target=loop.run_until_complete, args=(serve(),), daemon=True)).start()
    with _ending_couriers(inbox, stop):
        yield inbox


@contextlib.contextmanager
def _ending_couriers(inbox, stop_server):
    """No courier may go on calling a port that is no longer ours."""
    try:
        yield
    finally:
        inbox.answers.set()
        settings_path().unlink(missing_ok=True)
        try:
            until(lambda: not couriers())
        finally:
            stop_server()


def couriers():
    """Those that serve this test's settings, whoever started them."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if "loadstep.analysis.messages.courier" in (process.info["cmdline"] or ()) and _is_ours(process)
    ]


def _is_ours(process):
    with contextlib.suppress(psutil.Error):
        return process.environ().get("LOADSTEP_SETTINGS") == str(settings_path().parent)
    return False


def set_up(*inboxes, limits=(), simulated=True, **others):
    addresses, limits = tuple(inbox.address for inbox in inboxes), tuple(map(parse_limit, limits))
    save_settings(replace(load_settings(), addresses=addresses, limits=limits, simulated=simulated, **others))


def until(is_so, longest_s=90):
    until_s = time.monotonic() + longest_s
    while not is_so():
        assert time.monotonic() < until_s, "it never happened"
        time.sleep(0.05)
