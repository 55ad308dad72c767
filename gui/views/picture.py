"""Saves what is on the screen as a file."""

from pathlib import Path

from PyQt6.QtCore import QPoint, QRect, Qt
from PyQt6.QtGui import QColor, QImage, QPainter
from PyQt6.QtSvg import QSvgGenerator
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

from .frame import Frame

_CAPTION_PX = 24
_PNG_SCALE = 2


def ask_and_save(widget: QWidget, frame: Frame) -> None:
    suggested = str(frame.timeline.run.path.with_suffix(".png"))
    name, _ = QFileDialog.getSaveFileName(widget, "Save the picture", suggested, "PNG (*.png);;SVG (*.svg)")
    if name and not save_picture(widget, frame, Path(name)):
        QMessageBox.warning(
            widget, "Loadstep", "The picture was not saved. Choose a .png or .svg in another folder."
        )


def save_picture(widget: QWidget, frame: Frame, path: Path) -> bool:
    """The caption names the run, and says if it is simulated."""
    area = widget.rect().adjusted(0, 0, 0, _CAPTION_PX)
    if path.suffix.lower() == ".svg":
        device = QSvgGenerator()
        device.setFileName(str(path))
        device.setSize(area.size())
        device.setViewBox(area)
        device.setResolution(widget.logicalDpiX())
    else:
        device = QImage(area.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
        device.setDevicePixelRatio(_PNG_SCALE)
    painter = QPainter()
    if not painter.begin(device):
        return False
    painter.fillRect(area, QColor(frame.theme.window))
    widget.render(painter, QPoint(), flags=QWidget.RenderFlag.DrawChildren)
    painter.setPen(QColor(frame.theme.text))
    painter.setFont(widget.font())
    caption = (
        f"{'SIMULATED · ' if frame.timeline.simulated else ''}{frame.timeline.title} · at {frame.step_name}"
    )
    painter.drawText(
        QRect(8, widget.height(), area.width(), _CAPTION_PX), Qt.AlignmentFlag.AlignVCenter, caption
    )
    painter.end()
    return device.save(str(path)) if isinstance(device, QImage) else True
