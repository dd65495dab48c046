"""Reading users' files as tables, and turning a table into a regression problem."""
