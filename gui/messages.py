"""The dialog that sets up messages. An address is never shown again once it has been added."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QLineEdit, QListWidget, QWidget

from ..acquisition import InputError
from ..analysis.messages import (
    MessageSettings,
    address_label,
    check_address,
    load_settings,
    parse_limit,
    save_settings,
    send_test,
)
from ..analysis.messages.settings import LONGEST_WAIT_MIN
from .widgets import breakable, button, column, fill, label, row, say

_WHAT = (
    "You are told of a first change, a jump, a lost sensor, a waiting question, a fault and the end, and get "
    "a sign of life each day. The window need not be open. Changes apply at once, also to a running test."
)
_ADDRESSES = (
    "An Apprise address, such as mailtos://USER:PASSWORD@example.org or ntfys://example.org/TOPIC.\n"
    "It is kept in your own settings, and never with a test."
)
_LIMITS = (
    "A reading's name, or “change” for the patches: “Deflection above 12 mm”, "
    "“Deflection above 0.1 mm per hour”, “change below 0.01 % per day”."
)
_LIST_HEIGHT_PX = 76


class MessagesDialog(QDialog):
    """Saves each change as it is made."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Messages")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFixedWidth(700)
        self.addresses, self.limits = QListWidget(), QListWidget()
        self.address, self.limit = QLineEdit(), QLineEdit()
        self.address.setEchoMode(QLineEdit.EchoMode.Password)
        self.address.setPlaceholderText("Paste an address")
        self.limit.setPlaceholderText("Type a limit")
        self.add_address = button("Add", self._check_address)
        self.remove_address = button("Remove", lambda: self._remove("addresses", self.addresses))
        self.test = button("Send a test message", self._send_test, "primary")
        self.add_limit = button("Add", self._add_limit)
        self.remove_limit = button("Remove", lambda: self._remove("limits", self.limits))
        self.wait_min = QDoubleSpinBox()
        self.wait_min.setRange(0, LONGEST_WAIT_MIN)
        self.wait_min.setDecimals(0)
        self.wait_min.setSuffix(" min")
        self.simulated = QCheckBox("Send messages from simulated tests too")
        self.outcome = label(role="notice", wrap=True)
        self._job: tuple[Future[Any], Callable[[Any], object]] | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._collect)
        self._lay_out()
        self._change(lambda settings: settings)
        self.address.setFocus()
        self.address.returnPressed.connect(self.add_address.click)
        self.limit.returnPressed.connect(self.add_limit.click)
        self.wait_min.valueChanged.connect(lambda wait: self._change(lambda s: replace(s, wait_min=wait)))
        self.simulated.clicked.connect(lambda on: self._change(lambda s: replace(s, simulated=on)))

    def _lay_out(self) -> None:
        for listing in (self.addresses, self.limits):
            listing.setFixedHeight(_LIST_HEIGHT_PX)
        parts = column(
            label(_WHAT, wrap=True),
            label("Where to", "title"),
            self.addresses,
            row((self.address, 1), self.add_address, self.remove_address),
            label(_ADDRESSES, "muted", wrap=True),
            label("Your limits", "title"),
            self.limits,
            row((self.limit, 1), self.add_limit, self.remove_limit),
            label(_LIMITS, "muted", wrap=True),
            row(label("Tell me of a question that has waited"), self.wait_min, None, self.simulated),
            self.outcome,
            None,
            row(self.test, None, button("Close", self.accept)),
        )
        fill(self, parts, 16)

    def _change(self, changed: Callable[[MessageSettings], MessageSettings]) -> MessageSettings | None:
        """Saves and shows the changed settings. None, with the cause shown, if that failed."""
        try:
            before = load_settings()
            if (settings := changed(before)) != before:
                save_settings(settings)
        except (InputError, OSError) as error:
            return self._tell(str(error))
        self.addresses.clear()
        self.addresses.addItems(
            address_label(*each).capitalize() for each in enumerate(settings.addresses, 1)
        )
        self.limits.clear()
        self.limits.addItems(map(str, settings.limits))
        if self.wait_min.value() != settings.wait_min:
            self.wait_min.setValue(settings.wait_min)
        self.simulated.setChecked(settings.simulated)
        self._tell("" if settings.addresses else "Nothing is sent until you add an address.")
        return settings

    def _remove(self, name: str, listing: QListWidget) -> None:
        def without(settings: MessageSettings) -> MessageSettings:
            kept = [item for at, item in enumerate(getattr(settings, name)) if at != listing.currentRow()]
            return replace(settings, **{name: tuple(kept)})

        if listing.selectedItems():
            self._change(without)
        else:
            self._tell("First choose what to remove, in the list.")

    def _add_limit(self) -> None:
        text = self.limit.text()
        if self._change(lambda s: replace(s, limits=tuple(dict.fromkeys([*s.limits, parse_limit(text)])))):
            self.limit.clear()

    def _check_address(self) -> None:
        address = self.address.text().strip()

        def add(_: None) -> None:
            if self._change(lambda s: replace(s, addresses=tuple(dict.fromkeys([*s.addresses, address])))):
                self.address.clear()
                self._tell("The address was added. Send a test message to be sure of it.")

        self._in_background("Checking the address…", lambda: check_address(address), add)

    def _send_test(self) -> None:
        if self.address.text().strip():
            self._tell("Press Add first: the address that you typed is not in the list yet.")
        else:
            self._in_background("Sending…", lambda: send_test(load_settings().addresses)[1], self._tell)

    def _in_background(self, doing: str, job: Callable[[], Any], then: Callable[[Any], object]) -> None:
        future: Future[Any] = Future()

        def work() -> None:
            try:
                future.set_result(job())
            except Exception as error:  # noqa: BLE001 - raised again in the window's thread
                future.set_exception(error)

        self._job = future, then
        self._set_busy(True)
        self._tell(doing)
        threading.Thread(target=work, daemon=True).start()
        self._timer.start(50)

    def _collect(self) -> None:
        if self._job and self._job[0].done():
            (future, then), self._job = self._job, None
            self._timer.stop()
            self._set_busy(False)
            try:
                then(future.result())
            except (InputError, OSError) as error:
                self._tell(str(error))

    def _set_busy(self, is_busy: bool) -> None:
        for widget in (self.add_address, self.test):
            widget.setDisabled(is_busy)

    def _tell(self, text: str) -> None:
        say(self.outcome, breakable(text))
        if layout := self.layout():
            layout.invalidate()
            self.setMinimumHeight(layout.totalHeightForWidth(self.width()))
