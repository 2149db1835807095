"""Reading the record as it lies on disk, to see whether it was changed."""
