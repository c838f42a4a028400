import math
from dataclasses import dataclass

from deployments.core.geometry import Size


@dataclass(frozen=True)
class Sizing:
    """The images that a model wants."""

    dpi: int
    min_pixels: int
    max_pixels: int
    multiple: int = 1
    long_edge: int | None = None  # For a model that wants every image scaled to one.

    def fit(self, size: Size) -> Size:
        """The size nearest to `size` whose area is within bounds and whose sides are multiples."""
        width, height = (side * self.long_edge / max(size) for side in size) if self.long_edge else size
        pixels = width * height
        scale = math.sqrt(min(max(pixels, self.min_pixels), self.max_pixels) / pixels)
        longest = self.max_pixels // self.multiple**2
        across, down = (min(max(1, round(side * scale / self.multiple)), longest) for side in (width, height))
        # Rounding can overshoot the budget: trim whichever side leaves the truer shape.
        while across * down * self.multiple**2 > self.max_pixels:
            trimmed = [grid for grid in ((across, down - 1), (across - 1, down)) if all(grid)]
            across, down = min(trimmed, key=lambda grid: abs(grid[0] / grid[1] - width / height))
        return across * self.multiple, down * self.multiple
