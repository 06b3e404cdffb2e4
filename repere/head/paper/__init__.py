"""The face descriptors, tracker and clustering of the 2012 paper (section 3.2)."""
