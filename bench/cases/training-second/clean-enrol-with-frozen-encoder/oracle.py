import torch


def trained():
    from voices.clips import clip_loader
    from voices.system import SpeakerSystem

    torch.manual_seed(0)
    system = SpeakerSystem()
    start = {name: weight.clone() for name, weight in system.named_parameters()}
    optimizer = system.configure_optimizers()
    for index, batch in enumerate(clip_loader()):
        optimizer.zero_grad()
        system.training_step(batch, index).backward()
        optimizer.step()
    return system, start


def works():
    system, start = trained()
    for name, weight in system.named_parameters():
        assert not weight.requires_grad or not torch.equal(weight, start[name]), f"{name} never moves"
