"""The window's colours, light and dark."""

from dataclasses import dataclass
from itertools import pairwise

from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication, QWidget

_SHADES = 32


@dataclass(frozen=True)
class Theme:
    window: str
    card: str
    border: str
    faint: str
    muted: str
    text: str
    accent: str
    good: str
    partial: str
    warning: str
    alarm: str
    # From the lowest load to the highest, and from a slight change to the largest.
    loads: tuple[str, ...]
    heat: tuple[str, ...]
    # For curves that must be told apart.
    series: tuple[str, ...]


def blend(first: str, second: str, share: float) -> str:
    ends = zip(QColor(first).getRgb()[:3], QColor(second).getRgb()[:3], strict=True)
    return "#" + "".join(f"{round((a or 0) * (1 - share) + (b or 0) * share):02x}" for a, b in ends)


def ramp(*stops: str) -> tuple[str, ...]:
    count = _SHADES // (len(stops) - 1)
    return (*(blend(a, b, n / count) for a, b in pairwise(stops) for n in range(count)), stops[-1])


def shade(colours: tuple[str, ...], share: float) -> str:
    return colours[round(min(max(share, 0), 1) * (len(colours) - 1))]


THEMES = {
    "dark": Theme(
        window="#10141a",
        card="#1a2029",
        border="#2d3644",
        faint="#5d6a7c",
        muted="#a3afbe",
        text="#eaeef4",
        accent="#62adff",
        good="#45c496",
        partial="#c0a8ff",
        warning="#f4b740",
        alarm="#ff7264",
        loads=ramp("#7a74e8", "#3f9fd8", "#2fbf9b", "#8fd94f", "#fde725"),
        heat=ramp("#4f3038", "#c8423a", "#f0704f", "#ff9f70", "#ffd0a0"),
        series=(
            "#62adff",
            "#ffa94d",
            "#45c496",
            "#f783ac",
            "#b197fc",
            "#ffe066",
            "#66d9e8",
            "#c0eb75",
            "#d9b99b",
        ),
    ),
    "light": Theme(
        window="#edf0f4",
        card="#ffffff",
        border="#d2d9e2",
        faint="#9ca8b7",
        muted="#505d6d",
        text="#161e29",
        accent="#0b61c9",
        good="#0d7852",
        partial="#6741d9",
        warning="#925c00",
        alarm="#c42626",
        loads=ramp("#440154", "#3b528b", "#21918c", "#5ab552", "#d0b400"),
        heat=ramp("#fde0d2", "#f0805c", "#d63a2c", "#a5151c", "#670a12"),
        series=(
            "#0b61c9",
            "#d9660c",
            "#0d7852",
            "#c2255c",
            "#6741d9",
            "#9c7a00",
            "#0c8599",
            "#5c940d",
            "#7a5230",
        ),
    ),
}

_STYLE = """
QWidget {{ font-size: 13px; }}
QToolTip {{ color: {text}; background: {card}; border: 1px solid {faint}; }}
QFrame[role=card] {{ background: {card}; border: 1px solid {border}; border-radius: 8px; }}
QFrame[role=prompt] {{ background: {card}; border: 2px solid {accent}; border-radius: 8px; }}
QFrame[role=fault] {{ background: {card}; border: 2px solid {alarm}; border-radius: 8px; }}
QLabel[role=headline] {{ font-weight: 700; }}
QLabel[role=large] {{ font-size: 20px; font-weight: 600; }}
QLabel[role=gist] {{ font-size: 18px; font-weight: 600; }}
QLabel[role=lead] {{ font-size: 15px; }}
QLabel[role=title] {{ font-weight: 600; }}
QLabel[role=muted] {{ color: {muted}; }}
*[role=key] {{ color: {muted}; font-size: 12px; }}
QLabel[role=problem] {{ color: {alarm}; font-weight: 600; }}
QLabel[role=notice] {{ color: {warning}; font-weight: 600; }}
QLabel[role=badge] {{ color: {card}; background: {warning}; padding: 2px 8px; font-weight: 700; }}
QPushButton {{ background: {window}; border: 1px solid {faint}; border-radius: 6px; padding: 6px 10px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton[role=primary] {{ background: {accent}; color: {card}; border-color: {accent}; font-weight: 600; }}
QPushButton[role=primary]:focus {{ border-color: {text}; }}
QPushButton[role=small] {{ padding: 2px 8px; }}
QPushButton:disabled {{ background: {window}; color: {faint}; border-color: {border}; }}
QLineEdit {{ background: {window}; border: 1px solid {faint}; border-radius: 5px; padding: 4px; }}
QLineEdit:focus {{ border-color: {accent}; }}
QPlainTextEdit, QTextEdit, QScrollArea, QScrollArea > QWidget > QWidget {{
    background: transparent; border: none; }}
QScrollBar {{ background: {card}; border: none; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {faint}; border-radius: 4px; min-height: 24px; min-width: 8px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QProgressBar {{ background: {border}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QTabBar::tab {{ color: {muted}; padding: 6px 12px; border-bottom: 2px solid transparent; font-weight: 600; }}
QTabBar::tab:selected {{ color: {text}; border-color: {accent}; }}
QSlider::groove:horizontal {{ height: 4px; background: {faint}; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {accent}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {accent}; width: 16px; margin: -6px 0; border-radius: 8px; }}
QRadioButton::indicator, QCheckBox::indicator {{ width: 12px; height: 12px; border: 2px solid {faint}; }}
QRadioButton::indicator {{ border-radius: 8px; }}
QRadioButton::indicator:checked, QCheckBox::indicator:checked {{
    background: {accent}; border-color: {accent}; }}
"""


def apply_theme(window: QWidget, theme: Theme) -> None:
    palette = QPalette(QColor(theme.card), QColor(theme.window))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), theme.text),
        ((role.Base, role.HighlightedText), theme.card),
        ((role.Highlight, role.Accent), theme.accent),
        ((role.PlaceholderText,), theme.faint),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    QApplication.setPalette(palette)
    window.setStyleSheet(_STYLE.format_map(vars(theme)))
