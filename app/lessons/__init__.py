"""Lessons and the gallery: TOML files whose steps are narrowed views of the other pages."""
