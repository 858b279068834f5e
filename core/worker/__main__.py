import sys
from pathlib import Path

from core.worker.main import main

main(Path(sys.argv[1]), int(sys.argv[2]), "--background" in sys.argv[3:])
