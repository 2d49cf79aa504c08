MODELS = {}


def register(name):
    def add(factory):
        MODELS[name] = factory
        return factory

    return add


def build_model(config):
    options = dict(config)
    return MODELS[options.pop("name")](**options)
