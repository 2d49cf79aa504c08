import lightning.pytorch as pl
from lightning.pytorch.callbacks import EarlyStopping

from denoiser.data import spectra_loader
from denoiser.module import Denoiser


def fit():
    trainer = pl.Trainer(
        max_epochs=1,
        accelerator="cpu",
        devices=1,
        precision="32-true",
        gradient_clip_val=0.5,
        gradient_clip_algorithm="value",
        callbacks=[EarlyStopping("train_loss", mode="min", verbose=True)],
        logger=False,
        enable_checkpointing=False,
    )
    trainer.fit(Denoiser(), spectra_loader())
    return trainer


if __name__ == "__main__":
    fit()
