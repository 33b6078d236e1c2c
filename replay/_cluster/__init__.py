"""A Ray cluster as room for engine workers. Ray itself is imported only on connecting."""

from longwatch.replay._cluster.joining import cluster_machines, connect, for_workers, plan_workers
