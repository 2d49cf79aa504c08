from flax import nnx

from field.encoding import encode


class ImageField(nnx.Module):
    """Maps a point of the plane to its colour."""

    def __init__(self, octaves: int, width: int, *, rngs: nnx.Rngs):
        self.octaves = octaves
        self.entry = nnx.Linear(2 + 2 * 2 * octaves, width, rngs=rngs)
        self.colour = nnx.Linear(width, 3, rngs=rngs)

    def __call__(self, points):
        hidden = nnx.gelu(self.entry(encode(points, self.octaves)))
        return nnx.sigmoid(self.colour(hidden))
