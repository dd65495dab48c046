"""Message passing, and the packed matrix that it runs on."""

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1
