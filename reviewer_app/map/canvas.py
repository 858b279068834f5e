"""A scatter plot that is stamped into an image with NumPy, so that 50,000 points redraw in a few milliseconds."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from reviewer_app.theme import colours, faded, series_colour
from reviewer_app.widgets.basic import paint_message

SIGNS = "●■▲✚◆"
REACH = 10
"""Pixels from the pointer, within which a point is under it."""
CLICK = 4
"""A lasso of fewer pixels across is a click."""
MOST_ZOOM = 60


def _stamp(shape: int, radius: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of one of the `SIGNS`, as offsets from its centre."""
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    circle = x**2 + y**2 <= radius**2 + radius / 2
    square = np.maximum(abs(x), abs(y)) <= max(radius * 0.8, 1)
    triangle = 2 * abs(x) <= y + radius
    cross = np.minimum(abs(x), abs(y)) <= radius // 3
    diamond = abs(x) + abs(y) <= radius
    inside = (circle, square, triangle, cross, diamond)[shape % len(SIGNS)]
    return x[inside], y[inside]


class Canvas(QWidget):
    """Drag to lasso, scroll to zoom, drag with the right button to pan. Each group has a colour and a shape."""

    hovered = Signal(int)
    """A point, or -1."""
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.points: np.ndarray = np.zeros((0, 2))
        self.groups: np.ndarray = np.zeros(0, dtype=int)
        self.bounds = np.array([[-1.0, -1.0], [1.0, 1.0]])
        self.highlighted: int | None = None
        self.message = ""
        self.under = -1
        """The point under the pointer."""
        self._zoom = 1.0
        self._shift: np.ndarray = np.zeros(2)
        self._dragged_from: np.ndarray = np.zeros(2)
        self._lasso = QPolygonF()
        self.setMouseTracking(True)
        self.setAccessibleName("Map of sentences")
        self.setCursor(Qt.CursorShape.CrossCursor)

    def reset_view(self) -> None:
        self._zoom = 1.0
        self._shift = np.zeros(2)
        self.update()

    def pixels(self) -> np.ndarray:
        size = np.array([self.width(), self.height()])
        scale = self._zoom * (size - 30) / np.maximum(np.ptp(self.bounds, axis=0), 1e-9)
        scale = np.minimum(scale, 1.6 * scale.min())  # fill a wide window, but never stretch far
        return (self.points - self.bounds.mean(0)) * scale + size / 2 + self._shift

    def _radius(self) -> int:
        """The more crowded the view, the smaller the points."""
        if len(self.points) < 5000 * self._zoom:
            return 3
        return 2 if len(self.points) < 20_000 * self._zoom else 1

    def _image(self) -> np.ndarray:
        ratio = self.devicePixelRatioF()
        radius = round(ratio * self._radius())
        width = round(self.width() * ratio)
        height = round(self.height() * ratio)
        image = np.full((height, width), QColor(colours().base).rgb(), dtype=np.uint32)
        x, y = (self.pixels() * ratio).astype(np.int64).T
        visible = (x >= radius) & (x < width - radius) & (y >= radius) & (y < height - radius)
        places = (y * width + x)[visible]
        groups = self.groups[visible]
        highlighted_last = sorted(np.unique(groups).tolist(), key=lambda group: group == self.highlighted)
        for group in highlighted_last:
            dimmed = group < 0 or self.highlighted not in (None, group)
            dx, dy = _stamp(max(group, 0), radius)
            colour = QColor(colours().line if dimmed else series_colour(group))
            centres = places[groups == group]
            image.ravel()[centres[:, None] + (dy * width + dx)] = colour.rgb()
        return image

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.points):
            paint_message(self, self.message)
            return
        pixels = self._image()
        height, width = pixels.shape
        image = QImage(pixels.data, width, height, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.drawImage(0, 0, image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours().text), 1.5))
            if self.under >= 0:
                painter.drawEllipse(QPointF(*self.pixels()[self.under]), 7, 7)
            painter.setBrush(faded(colours().accent, 0.12))
            painter.drawPolygon(self._lasso)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = _position(event)
        self._lasso = QPolygonF([event.position()] if event.button() == Qt.MouseButton.LeftButton else [])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._lasso.append(event.position())
        elif event.buttons():
            self._shift += _position(event) - self._dragged_from
            self._dragged_from = _position(event)
        elif not self._hover(self._nearest(_position(event))):
            return
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        if self._hover(-1):
            self.update()

    def _hover(self, point: int) -> bool:
        """Returns whether it is another point."""
        changed = point != self.under
        self.under = point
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
        lasso = self._lasso
        self._lasso = QPolygonF()
        self.update()
        if lasso.isEmpty():
            return
        box = lasso.boundingRect()
        if max(box.width(), box.height()) < CLICK:
            nearest = self._nearest(_position(event))
            chosen = [nearest] if nearest >= 0 else []
        else:
            chosen = self._points_in(lasso)
        if chosen:
            self.lassoed.emit(chosen)

    def _points_in(self, lasso: QPolygonF) -> list[int]:
        box = lasso.boundingRect()
        pixels = self.pixels()
        in_box = ((pixels >= box.topLeft().toTuple()) & (pixels <= box.bottomRight().toTuple())).all(1)
        near = np.flatnonzero(in_box & self._pickable())
        inside = (lasso.containsPoint(QPointF(x, y), Qt.FillRule.OddEvenFill) for x, y in pixels[near].tolist())
        return near[np.fromiter(inside, bool)].tolist()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The point under the pointer stays there, until the whole map is in view."""
        zoom = min(max(self._zoom * 1.002 ** event.angleDelta().y(), 1), MOST_ZOOM)
        if zoom > 1:
            anchor = _position(event) - (self.width() / 2, self.height() / 2)
            self._shift = anchor + (self._shift - anchor) * zoom / self._zoom
        else:
            self._shift = np.zeros(2)
        self._zoom = zoom
        self.update()


def _position(event: QMouseEvent | QWheelEvent) -> np.ndarray:
    return np.array([event.position().x(), event.position().y()])
