"""Stands in for SGLang's compiled kernels. Its torch attention and greedy sampling call none."""


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)

    def absent(*args, **kwargs):
        raise NotImplementedError(f"sgl_kernel.{name} is not built for this test")

    return absent
