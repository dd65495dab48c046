"""The Learn page. Its lists depend on a teacher's folder, so ``lessons/index.py`` adds them."""

from sparsephase.app.ui.page import Page, View

_WELCOME = "How few measurements does a sparse signal need, and which penalty should find it?"

PAGE = Page("learn", "Learn", (), (), lambda state, results: View(_WELCOME))
