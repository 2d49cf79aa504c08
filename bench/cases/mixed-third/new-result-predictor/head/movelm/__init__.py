from movelm.config import Config
from movelm.model import MoveLM
from movelm.result import ResultPredictor
