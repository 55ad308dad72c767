from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QLabel

from loadstep.analysis.messages import load_settings
from loadstep.gui.messages import MessagesDialog
from tests.inboxes import SECRET, web_inbox


def test_messages_are_set_up_and_tested_from_the_window(open_window, wait):
    window = open_window()
    next(action for action in window.findChildren(QAction) if "Messages" in action.text()).trigger()
    dialog = window.findChild(MessagesDialog)
    with web_inbox() as web:
        dialog.address.setText(web.address)
        assert SECRET not in dialog.address.displayText()
        dialog.add_address.click()
        wait(dialog.addresses.count)
        assert (dialog.addresses.item(0).text(), dialog.address.text()) == ("Address 1 (json)", "")

        web.status = 401
        dialog.test.click()
        wait(dialog.test.isEnabled)
        assert "failed. The server refused it, with HTTP status 401" in dialog.outcome.text()
        web.status = 200
        dialog.test.click()
        wait(dialog.test.isEnabled)
        assert web.headings == ["Test message"]

        dialog.limit.setText("Sag over 3")
        dialog.add_limit.click()
        assert "is not a limit" in dialog.outcome.text()
        dialog.limit.setText("Sag above 3 mm/h")
        dialog.add_limit.click()
        dialog.wait_min.setValue(30)
        dialog.simulated.click()
        saved = load_settings()
        assert (saved.addresses, saved.wait_min, saved.simulated) == ((web.address,), 30, True)
        assert list(map(str, saved.limits)) == ["Sag above 3 mm per hour"]
        assert not any(SECRET in label.text() for label in dialog.findChildren(QLabel))

        dialog.addresses.setCurrentRow(0)
        dialog.remove_address.click()
        assert load_settings().addresses == ()
