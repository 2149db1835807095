"""The one client for language models. Vendor formats stop here."""
