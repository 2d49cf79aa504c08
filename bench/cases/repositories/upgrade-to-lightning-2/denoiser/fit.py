import lightning.pytorch as pl

from denoiser.data import spectra_loader
from denoiser.module import Denoiser


def fit():
    trainer = pl.Trainer(
        max_epochs=1,
        gpus=0,
        logger=False,
        enable_checkpointing=False,
    )
    trainer.fit(Denoiser(), spectra_loader())
    return trainer


if __name__ == "__main__":
    fit()
