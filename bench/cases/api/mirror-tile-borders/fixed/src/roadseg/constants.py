STEM_WIDTH = 8
BOTTLENECK_WIDTH = 24
BOTTLENECK_GROUPS = 4
# Zero padding draws a false edge around every tile.
PADDING_MODE = "reflect"
