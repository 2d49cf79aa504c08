import torch.nn.functional as F


def distillation_loss(student, teacher, temperature=2.0):
    guess = F.log_softmax(student / temperature, dim=-1)
    target = F.softmax(teacher / temperature, dim=-1)
    return temperature**2 * F.kl_div(guess, target, reduction="batchmean")
