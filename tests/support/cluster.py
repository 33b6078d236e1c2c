"""A Ray cluster with room for two engine workers, on loopback, that asks nothing of the outside."""

import contextlib
import importlib.util
import os
import secrets
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

from support.needs import _missing

# Ray reads these on import, in the cluster's processes and in every driver.
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}
os.environ.update(ENVIRONMENT)

# Holds the cluster until its input closes, so a killed test run leaves nothing behind.
HEAD = """
import sys, ray
context = ray.init(
    "local", num_cpus=2, num_gpus=0, object_store_memory=200 * 2**20, log_to_driver=False,
    include_dashboard=False, _node_ip_address="127.0.0.1", _temp_dir=sys.argv[1],
)
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""


@dataclass(frozen=True)
class Cluster:
    address: str
    head: psutil.Process

    def workers(self, class_name):
        """The processes of this cluster's live actors of one class. Each has `kill()`."""
        found = []
        for process in self.head.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if " ".join(process.cmdline()).startswith(f"ray::{class_name}"):
                    found.append(process)
        return found


@contextlib.contextmanager
def local_cluster():
    if importlib.util.find_spec("ray") is None:
        _missing("Ray is not installed")
    # Not pytest's folder: the paths of Ray's sockets must stay under 108 bytes.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        # Without this file Ray asks the clouds' metadata addresses, even with usage statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        models = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        with (
            (home / "log").open("w") as log,
            subprocess.Popen(
                [sys.executable, "-c", HEAD, folder],
                env=os.environ | ENVIRONMENT | {"HOME": folder, "HF_HOME": models},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as process,
        ):
            head = psutil.Process(process.pid)
            try:
                address = process.stdout.readline().strip()
                assert address.startswith("127.0.0.1:"), address + (home / "log").read_text()
                yield Cluster(address, head)
            finally:
                _kill_tree(head)


def _kill_tree(root):
    processes = [root, *root.children(recursive=True)]
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
