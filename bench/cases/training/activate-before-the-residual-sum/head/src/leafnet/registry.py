MODELS = {}


def register(name):
    def add(factory):
        MODELS[name] = factory
        return factory

    return add


def build_model(config):
    options = dict(config)
    name = options.pop("name")
    if name not in MODELS:
        raise KeyError(f"unknown model {name!r}; choose from {sorted(MODELS)}")
    return MODELS[name](**options)
