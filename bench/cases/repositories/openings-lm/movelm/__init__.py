from movelm.config import Config
from movelm.model import MoveLM
