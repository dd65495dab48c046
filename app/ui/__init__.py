"""The frame that every page shares: controls, URL state, figures and downloads."""
