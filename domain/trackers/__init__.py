"""Issue trackers, and how their issues become Tasks."""
