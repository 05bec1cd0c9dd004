"""What `import torch` finds in a child process of a program that called `rushlight.install()`."""

import os
import sys

try:
    import rushlight
except ModuleNotFoundError:  # The parent found it through a path that this process lacks.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
    import rushlight

del sys.modules[__name__]
rushlight.install()
