import stat
import sys

import pytest
from typer.testing import CliRunner

from loadstep.acquisition import InputError
from loadstep.analysis.messages import check_address, load_settings, settings_path
from loadstep.cli.app import app
from tests.inboxes import SECRET, mail_inbox, set_up
from tests.lab import loadstep


def notify(*arguments, typed=None):
    return CliRunner().invoke(app, ["notify", *arguments], typed, catch_exceptions=False)


def test_an_address_is_added_tested_and_removed_and_never_shown(user_settings):
    assert "Nothing is sent" in notify().output
    assert not user_settings.exists()
    with mail_inbox() as mail:
        result = notify(
            "--add", "--limit", "Sag above 2mm", "--wait-min", "5", "--test", typed=f" {mail.address}\n"
        )
        assert (result.exit_code, mail.headings) == (0, ["Test message"])
        assert "Test of address 1 (mailto): sent." in result.output
        assert "Limit 1: Sag above 2 mm" in result.output
        assert SECRET not in result.output + repr(load_settings())
        assert sys.platform == "win32" or stat.S_IMODE(settings_path().stat().st_mode) == 0o600
        assert notify("--remove", "1", "--remove-limit", "1", "--test").exit_code == 1
        assert (load_settings().addresses, load_settings().limits, load_settings().wait_min) == ((), (), 5)


@pytest.mark.parametrize(
    ("address", "words"),
    [
        (f"file:///{SECRET}/apprise.yml", "cannot read that address"),
        (f"macosx://{SECRET}", "runs a program"),
        (f"json://127.0.0.1/{SECRET}?Templ%61te=form.json", "template="),
        (f"json://127.0.0.1/{SECRET}, json://127.0.0.1/", "more than one"),
    ],
)
def test_an_address_that_will_not_do_is_refused_without_being_quoted(address, words):
    with pytest.raises(InputError, match=words) as caught:
        check_address(address)
    assert SECRET not in str(caught.value)


def test_damaged_settings_are_named_and_neither_quoted_nor_replaced():
    set_up()
    settings_path().write_text(damaged := f'{{"addresses": ["json://{SECRET}"')
    result = loadstep("notify", "--wait-min", "3")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "messages.json cannot be read: line 1" in result.stderr
    assert SECRET not in result.stderr
    assert settings_path().read_text() == damaged
