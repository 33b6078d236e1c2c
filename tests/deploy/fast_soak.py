"""deploy/soak.py at ten times the pace, which takes a tiny model and index. It accepts the same options."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path[:0] = [str(ROOT / "deploy"), str(ROOT / "tests")]


def serve(index, arguments):
    from pytest import MonkeyPatch

    from longwatch.cli._main import main
    from support.tiny import use_index

    use_index(MonkeyPatch(), index)
    return main(arguments)


def drive(arguments):
    import soak

    from support.tiny import save_index, save_smolvlm

    with tempfile.TemporaryDirectory() as model, tempfile.TemporaryDirectory() as index:
        settings = [
            f"--model={save_smolvlm(Path(model), layers=1)}",
            "--budget=512",
            "--journal-mb=1",
            "--pace=10",
        ]
        return soak.main([*settings, *arguments], [__file__, "--serve-with", save_index(Path(index))])


if __name__ == "__main__":
    sys.exit(serve(sys.argv[2], sys.argv[3:]) if sys.argv[1:2] == ["--serve-with"] else drive(sys.argv[1:]))
