import lightning as L

from .data import Windows
from .module import ActivityModel


def main():
    L.seed_everything(7)
    trainer = L.Trainer(max_epochs=25)
    trainer.fit(ActivityModel(), datamodule=Windows())


if __name__ == "__main__":
    main()
