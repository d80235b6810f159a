"""`check` on Dask distributed (extra `dask`)."""

from typica.monitor.cluster.driver import check_on_cluster

__all__ = ["check_on_cluster"]
