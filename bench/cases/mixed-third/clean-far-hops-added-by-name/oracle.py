import torch


def run():
    from main import fit
    from screen import rank

    torch.manual_seed(0)
    model = fit()
    assert len(rank(model)) == 4
    assert all(p.isfinite().all() for p in model.parameters())
    return model


def works():
    model = run()
    from utils import fake_units

    model.zero_grad()
    types, A, _ = fake_units(3)
    todo, seen, known = [model(types, A).grad_fn], set(), set(model.parameters())
    while todo:
        node = todo.pop()
        if node is not None and node not in seen:
            seen.add(node)
            assert not hasattr(node, "variable") or node.variable in known, "a weight is not registered"
            todo += [n for n, _ in node.next_functions]
