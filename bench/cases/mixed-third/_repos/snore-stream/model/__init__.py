from .detector import SnoreNet
