"""Sample trials that keep moving, for `nextarm demo`. Every outcome in them is made up."""
