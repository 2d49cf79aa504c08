import lightning as L

from voices.centred import CentredSystem
from voices.clips import clip_loader
from voices.system import SpeakerSystem

if __name__ == "__main__":
    for system in (SpeakerSystem(), CentredSystem()):
        L.Trainer(max_epochs=25).fit(system, clip_loader())
