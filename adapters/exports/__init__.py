"""Building the file of an Export, and putting it in a Destination."""
