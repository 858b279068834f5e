"""A scatter plot that is stamped into an image with NumPy, so that 50,000 points redraw in a few milliseconds."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from reviewer_app.theme import colours, faded, series_colour
from reviewer_app.widgets.basic import paint_message

SIGNS = "●■▲✚◆"
REACH = 10


def _stamp(shape: int, radius: int) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    inside = (
        x**2 + y**2 <= radius**2 + radius / 2,
        np.maximum(abs(x), abs(y)) <= max(radius * 0.8, 1),
        2 * abs(x) <= y + radius,
        np.minimum(abs(x), abs(y)) <= radius // 3,
        abs(x) + abs(y) <= radius,
    )[shape % len(SIGNS)]
    return x[inside], y[inside]


class Canvas(QWidget):
    """Drag to lasso, scroll to zoom, drag with the right button to pan. Each group has a colour and a shape."""

    hovered = Signal(int)
    """A point, or -1."""
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.points, self.groups = np.zeros((0, 2)), np.zeros(0, dtype=int)
        self.bounds = np.array([[-1.0, -1.0], [1.0, 1.0]])
        self.highlighted: int | None = None
        self.message, self.under = "", -1
        self._zoom, self._shift, self._last = 1.0, np.zeros(2), np.zeros(2)
        self._lasso = QPolygonF()
        self.setMouseTracking(True)
        self.setAccessibleName("Map of sentences")
        self.setCursor(Qt.CursorShape.CrossCursor)

    def reset_view(self) -> None:
        self._zoom, self._shift = 1.0, np.zeros(2)
        self.update()

    def pixels(self) -> np.ndarray:
        size = np.array([self.width(), self.height()])
        scale = self._zoom * (size - 30) / np.maximum(np.ptp(self.bounds, axis=0), 1e-9)
        scale = np.minimum(scale, 1.6 * scale.min())  # fill a wide window, but never stretch far
        return (self.points - self.bounds.mean(0)) * scale + size / 2 + self._shift

    def _image(self) -> np.ndarray:
        ratio = self.devicePixelRatioF()
        radius = round(
            ratio * (3 if len(self.points) < 5000 * self._zoom else 2 if len(self.points) < 20_000 * self._zoom else 1)
        )
        width, height = round(self.width() * ratio), round(self.height() * ratio)
        image = np.full((height, width), QColor(colours().base).rgb(), dtype=np.uint32)
        x, y = (self.pixels() * ratio).astype(np.int64).T
        visible = (x >= radius) & (x < width - radius) & (y >= radius) & (y < height - radius)
        places, groups = (y * width + x)[visible], self.groups[visible]
        for group in sorted(np.unique(groups).tolist(), key=lambda group: group == self.highlighted):
            dimmed = group < 0 or self.highlighted not in (None, group)
            dx, dy = _stamp(max(group, 0), radius)
            colour = QColor(colours().line if dimmed else series_colour(group))
            image.ravel()[places[groups == group][:, None] + (dy * width + dx)] = colour.rgb()
        return image

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.points):
            paint_message(self, self.message)
            return
        pixels, c = self._image(), colours()
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.drawImage(0, 0, image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(c.text), 1.5))
            if self.under >= 0:
                painter.drawEllipse(QPointF(*self.pixels()[self.under]), 7, 7)
            painter.setBrush(faded(c.accent, 0.12))
            painter.drawPolygon(self._lasso)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = _position(event)
        self._lasso = QPolygonF([event.position()] if event.button() == Qt.MouseButton.LeftButton else [])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._lasso.append(event.position())
        elif event.buttons():
            self._shift += _position(event) - self._last
            self._last = _position(event)
        elif not self._hover(self._nearest(_position(event))):
            return
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        if self._hover(-1):
            self.update()

    def _hover(self, point: int) -> bool:
        changed, self.under = point != self.under, point
        if changed:
            self.hovered.emit(point)
        return changed

    def _nearest(self, position: np.ndarray) -> int:
        distances = np.where(self._pickable(), np.hypot(*(self.pixels() - position).T), np.inf)
        return int(distances.argmin()) if distances.min(initial=np.inf) <= REACH else -1

    def _pickable(self) -> np.ndarray:
        return np.full(len(self.groups), True) if self.highlighted is None else self.groups == self.highlighted

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click is a lasso round one point."""
        lasso, self._lasso = self._lasso, QPolygonF()
        self.update()
        if lasso.isEmpty():
            return
        box, pixels = lasso.boundingRect(), self.pixels()
        if max(box.width(), box.height()) < 4:
            chosen = [point for point in [self._nearest(_position(event))] if point >= 0]
        else:
            near = np.flatnonzero(
                ((pixels >= box.topLeft().toTuple()) & (pixels <= box.bottomRight().toTuple())).all(1)
                & self._pickable()
            )
            inside = (lasso.containsPoint(QPointF(x, y), Qt.FillRule.OddEvenFill) for x, y in pixels[near].tolist())
            chosen = near[np.fromiter(inside, bool)].tolist()
        if chosen:
            self.lassoed.emit(chosen)

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = min(max(self._zoom * 1.002 ** event.angleDelta().y(), 1), 60)
        anchor = _position(event) - (self.width() / 2, self.height() / 2)
        self._shift = (anchor + (self._shift - anchor) * zoom / self._zoom) * (zoom > 1)
        self._zoom = zoom
        self.update()


def _position(event: QMouseEvent | QWheelEvent) -> np.ndarray:
    return np.array([event.position().x(), event.position().y()])
