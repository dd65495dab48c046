"""Planning a study: on assumed columns (``study``), and on a table of one's own (``pilot``)."""
