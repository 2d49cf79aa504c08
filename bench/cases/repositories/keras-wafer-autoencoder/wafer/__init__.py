"""Finds faulty wafers by how badly their maps are reconstructed."""

import os

os.environ["KERAS_BACKEND"] = "torch"
