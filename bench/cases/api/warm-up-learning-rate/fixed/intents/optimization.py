import torch
from transformers import get_linear_schedule_with_warmup as linear_schedule


def build_optimizer(model, lr, total_steps):
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    warmup = max(1, total_steps // 10)
    scheduler = linear_schedule(optimizer, num_warmup_steps=warmup, num_training_steps=total_steps)
    return optimizer, scheduler
