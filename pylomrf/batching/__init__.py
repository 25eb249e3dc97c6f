"""One theory over many evidence files, on local cores or a Dask cluster."""
