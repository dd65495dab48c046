// The header's pages. On a phone they fold away behind a button that names the open one.
window.sparsephase ??= {};

(() => {
  const button = () => document.getElementById("menu");
  const isOpen = () => button()?.getAttribute("aria-expanded") === "true";
  const open = (on) => button().setAttribute("aria-expanded", on);

  sparsephase.menu = {
    show(page) {
      const path = document.querySelector(".turning") ? "learn" : page.path;
      let name = page.title;
      for (const link of document.querySelectorAll("header nav a")) {
        const current = link.getAttribute("href") === path;
        link.setAttribute("aria-current", current && "page");
        if (current) name = link.textContent;
      }
      button().dataset.page = name;
    },
  };

  document.addEventListener("click", ({ target }) => {
    if (target === button()) return open(!isOpen());
    if (!isOpen()) return;
    if (target.closest("header nav a")) button().focus();
    open(false);
  });

  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !isOpen()) return;
    open(false);
    button().focus();
  });
})();
