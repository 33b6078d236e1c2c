import sys
from pathlib import Path

# The scripts in deploy/ are not installed. Run as scripts, they have their own folder on the path.
sys.path.append(str(Path(__file__).parents[2] / "deploy"))
