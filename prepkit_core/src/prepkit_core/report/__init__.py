"""A recipe as one HTML page. `page` puts it together; only `sample` is needed while fitting."""
