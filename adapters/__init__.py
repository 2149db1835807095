"""The outside world. Vendor formats stop here."""
