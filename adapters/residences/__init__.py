"""Where a team's command bodies run: one adapter a kind of box, each behind the same port."""
