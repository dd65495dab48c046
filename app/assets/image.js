// The image page's list of uploaded pictures. React keeps their names as text.
window.sparsephase ??= {};

(() => {
  const h = (...parts) => React.createElement(...parts);
  const ROUTE = "picture/upload";
  const current = () => sessionStorage.getItem("photo");
  // The basis and the share that is kept start again from what suits the new picture.
  const show = (photo) => sparsephase.set({ photo, picture: null, keep: null, basis: null });

  // Only the header leads back to the tab's picture. Any other link says itself what to show.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("main a[data-route]")?.pathname.endsWith("/image")) sessionStorage.removeItem("photo");
  }, { capture: true });

  sparsephase.Pictures = () => {
    const [uploads, update] = sparsephase.files.useUploads(ROUTE, current, show);
    React.useEffect(() => void sparsephase.files.call(ROUTE, "GET", {}).then(update), []);
    const choose = (id) => (show(id), update({}));
    const words = { noun: "picture", formats: "PNG or JPEG", accept: "image/png,image/jpeg", examples: "Drawn pictures" };
    return h(sparsephase.files.List, { ...uploads, choose, ...words });
  };
})();
