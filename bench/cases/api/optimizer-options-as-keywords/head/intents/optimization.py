import torch
import transformers


def build_optimizer(model, lr, total_steps, **options):
    warmup = options.pop("warmup_steps", 0)
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr, **options)
    lengths = {"num_warmup_steps": warmup, "num_training_steps": total_steps}
    scheduler = transformers.get_cosine_schedule_with_warmup(optimizer, **lengths)
    return optimizer, scheduler
