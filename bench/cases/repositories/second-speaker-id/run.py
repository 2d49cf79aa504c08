import lightning as L

from voices.clips import clip_loader
from voices.system import SpeakerSystem

if __name__ == "__main__":
    L.Trainer(max_epochs=25).fit(SpeakerSystem(), clip_loader())
