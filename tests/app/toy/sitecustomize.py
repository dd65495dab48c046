"""With this folder on PYTHONPATH, a process has toy tasks and a toy dashboard, and no kernels."""

from pathlib import Path

import sparsephase.app

sparsephase.app.__path__.insert(0, str(Path(__file__).parent))
