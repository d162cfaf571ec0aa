"""Which likelihood surface to show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from phylolens.core import mixdom
from phylolens.core.compute.surface import Axis, Surface
from phylolens.core.compute.threads import Progress

# Points along an axis, for pairs of up to so many cells.
_POINTS = ((33, 250_000), (17, 4_000_000), (9, float("inf")))


@dataclass(frozen=True)
class Landscape:
    """Equal landscapes have equal surfaces, so moving along an axis computes nothing."""

    base: mixdom.Model
    x: str
    y: str
    fixed: tuple[tuple[str, float], ...]  # the time, and changes to `base`, but for the axes'
    axes: tuple[Axis, Axis]
    device: str = "auto"

    @classmethod
    def around(
        cls,
        base: mixdom.Model,
        pair: tuple[str, str],
        values: dict[str, float],
        names: tuple[str, str],
        factor: float,
    ) -> "Landscape":
        """`values` holds the time and the changes to `base`."""
        # The scale stays apart from the rates that it multiplies, as it does on the sliders.
        changes = {k: v for k, v in values.items() if k not in ("time", "indel_scale")}
        unscaled, axes = mixdom.with_values(base, **changes), []
        for name in names:
            axis = mixdom.axis_around(unscaled, values["time"], name, factor)
            scale = values.get(name, 1) if name == "indel_scale" else 1
            axes.append(replace(axis, low=axis.low * scale, high=axis.high * scale))
        fixed = tuple(sorted((k, v) for k, v in values.items() if k not in names))
        return cls(base, *pair, fixed, (axes[0], axes[1]))

    def stages(
        self, progress: Progress | None = None, points: int | None = None
    ) -> Iterator[Surface]:
        cells, values = len(self.x) * len(self.y), dict(self.fixed)
        points = points or next(count for count, most in _POINTS if cells <= most)
        time, scale = values.pop("time", 1.0), values.pop("indel_scale", 1.0)
        model = mixdom.with_values(self.base, **values)
        return mixdom.sharpening_surface(
            model,
            self.x,
            self.y,
            time,
            *self.axes,
            points=points,
            indel_scale=scale,
            device=self.device,
            progress=progress,
        )

    def finished(self, progress: Progress | None = None, points: int | None = None) -> Surface:
        return list(self.stages(progress, points))[-1]
