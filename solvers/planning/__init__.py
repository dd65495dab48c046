"""Planning a study by simulation, on random columns or on a pilot table's."""
