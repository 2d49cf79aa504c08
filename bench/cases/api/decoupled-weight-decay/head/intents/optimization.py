import torch
from transformers import AdamW


def build_optimizer(model, lr, total_steps, weight_decay=0.05):
    optimizer = AdamW(model.parameters(), lr=lr, eps=1e-8, weight_decay=weight_decay)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=total_steps)
    return optimizer, scheduler
