"""One adapter a forge, each behind the same port."""
