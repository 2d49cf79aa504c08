import lightning as L

from pollen.slides import Slides
from pollen.system import PollenEmbedder


def main():
    model = PollenEmbedder()
    trainer = L.Trainer(max_epochs=1, logger=False, enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(model, datamodule=Slides())
    return model


if __name__ == "__main__":
    main()
