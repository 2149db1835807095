"""Planning, deploying and running teams."""
