"""Python imports this at start-up when its folder is on PYTHONPATH, as it is during a run.

That is how workers and subprocesses come to be traced without their code knowing.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec

if __name__ == "sitecustomize" and sys.version_info[:2] > (3, 8):
    _here = os.path.dirname(__file__)
    # The generator is loaded by path, since this interpreter may not have claimbook installed.
    _package = module_from_spec(ModuleSpec("_claimbook_generator", None, is_package=True))
    _package.__path__ = [os.path.abspath(os.path.join(_here, "..", "..", ".."))]
    sys.modules[_package.__name__] = _package
    import_module(f"{_package.__name__}.runs.tracing.hook").install()
    # The environment may have a sitecustomize of its own, which this one hides.
    _hidden = PathFinder.find_spec("sitecustomize", [at for at in sys.path if at != _here])
    if _hidden and _hidden.loader:
        _hidden.loader.exec_module(module_from_spec(_hidden))
