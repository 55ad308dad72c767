import sys

import pytest

from loadstep.acquisition import InputError
from loadstep.gui import has_display, require_qt
from loadstep.gui.launch import explain_missing


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libEGL.so.1", "libegl1"),
        ("libGL.so.1", "libgl1"),
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxcb-render-util.so.0", "libxcb-render-util0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libX11-xcb.so.1", "libx11-xcb1"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
    ],
)
def test_a_missing_library_is_named_with_its_package(library, package):
    message = explain_missing(f"{library}: cannot open shared object file: No such file or directory")
    assert f"apt install {package}." in message


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_qt_is_not_left_to_abort(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert not has_display()
    with pytest.raises(InputError, match="no display"):
        require_qt()
