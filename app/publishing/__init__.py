"""Views as files for a paper or a course page."""
