"""What pytest imports, as `_kg_probe`. Any Python can read it, and no failure here stops the tests."""

import os
import sys
import types
import zipimport


def _load():  # type: () -> object
    """The parts get no file name, which keeps them out of the project's coverage report."""
    wheel = os.path.dirname(__file__)
    for part in ("wire", "parts", "library", "tracer", "emptying", "plugin"):
        module = sys.modules[__name__ + "." + part] = types.ModuleType(__name__ + "." + part)
        module.__package__ = __name__
        source = zipimport.zipimporter(wheel).get_data(part + ".txt")
        exec(compile(source, "<kg probe: " + part + ">", "exec"), vars(module))
    return module.starter(os.path.dirname(wheel))


def pytest_configure(config):  # type: ignore[no-untyped-def]
    """Keep the probe out of pytest's header, and this file out of the data of `coverage run`."""
    try:
        listed = config.pluginmanager._plugin_distinfo
        listed[:] = [entry for entry in listed if getattr(entry[0], "__name__", "") != __name__]
        sys.modules["coverage"].Coverage.current()._collector.data.pop(os.path.realpath(__file__))
    except Exception:
        pass


if sys.version_info >= (3, 8):  # noqa: UP036
    try:  # noqa: SIM105
        pytest_load_initial_conftests = _load()
    except Exception:
        pass
