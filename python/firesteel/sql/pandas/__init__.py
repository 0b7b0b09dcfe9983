"""Python functions over whole batches, as pandas or Arrow data. Importing it loads neither."""
