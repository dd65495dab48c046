"""Results on disk. Any number of processes may use one data folder at the same time."""
