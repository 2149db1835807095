"""One adapter a tracker, each behind the same port."""
