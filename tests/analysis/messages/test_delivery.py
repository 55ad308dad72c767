import time

import pytest

from loadstep.analysis.messages.delivery import BURST, FLOOD_INTERVAL_S, Delivery, Receipts
from loadstep.analysis.messages.message import Message, RunLabel, letter
from loadstep.analysis.messages.sending import send
from tests.inboxes import mail_inbox, web_inbox

RUN = RunLabel("id", "Beam (run.h5)", simulated=False)


class Address:
    def __init__(self):
        self.letters, self.warnings, self.posted, self.problem, self.tries = [], [], {}, None, 0
        self.delivery = Delivery(RUN, Receipts(RUN.run_id, "address"), self.send, self.warnings.append)

    def send(self, title, body):
        self.tries += 1
        self.letters += [(title, body)] * (self.problem is None)
        return self.problem

    def post(self, key, now_s, heading="Jump", is_urgent=False):
        self.posted[Message(str(key), heading, f"News {key}.", is_urgent)] = time.time()
        return self.delivery.work(self.posted, now_s)


def test_a_flood_is_summed_up_and_urgent_news_goes_ahead_of_it():
    address = Address()
    for second in range(500):
        address.post(second, second, "Sensor lost" if second == 20 else "Jump")
    assert len(address.letters) == BURST
    assert address.delivery.work(address.posted, FLOOD_INTERVAL_S + 1)
    title, body = address.letters[-1]
    assert title == f"Loadstep: Jump, and {500 - BURST - 1} more"
    assert all(words in body for words in ("Sensor lost. News 20.", "News 499.", "Also: Jump (480)."))
    assert not address.post(500, FLOOD_INTERVAL_S + 2)
    assert address.post(501, FLOOD_INTERVAL_S + 3, "First change", is_urgent=True)
    assert address.letters[-1][0] == "Loadstep: First change, and 1 more"


def test_a_day_without_a_network_costs_few_tries_and_no_message():
    address = Address()
    address.problem = "No network."
    address.post("first", 0)
    for second in range(0, 86_400, 5):
        address.delivery.work(address.posted, second)
    assert address.tries < 110
    address.problem = None
    assert address.delivery.work(address.posted, 90_000)
    assert (len(address.letters), address.warnings[-1]) == (1, "Messages get through again.")


def test_two_couriers_send_a_message_once_between_them(user_settings):
    user_settings.mkdir()
    lingering, resumed = Address(), Address()
    assert lingering.post("change", 0)
    assert resumed.post("change", 0)
    assert (len(lingering.letters), len(resumed.letters)) == (1, 0)


def test_a_message_goes_once_even_where_no_receipt_can_be_written(user_settings):
    user_settings.write_text("not a folder")
    address = Address()
    address.post("disk", 0)
    assert address.delivery.work(address.posted, 1)
    assert len(address.letters) == 1


def test_a_late_letter_says_so_and_calls_nobody_up():
    _, body = letter(RUN, [Message("key", "Fault", "Sensor @everyone")], time.time() - 3600)
    assert "Delayed since" in body
    assert "@everyone" not in body


# Apprise's own, as it loads its plugins.
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_users_text_stays_text_and_a_long_one_is_split():
    text = "<b>B3</b> :smile: C:\\new"
    with web_inbox() as web, mail_inbox() as mail:
        assert send(f"{mail.address}&format=html", "Title", text) is None
        assert send(f"{web.address}&emojis=yes", "Title", text + " word" * 8000) is None
    assert "&lt;b&gt;B3&lt;/b&gt;" in mail.letters[0][1]
    assert web.letters[0][1].startswith(text)
    assert (len(web.letters), sum(body.count("word") for _, body in web.letters)) == (2, 8000)
