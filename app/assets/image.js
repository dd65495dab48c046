// The image page's list of uploaded pictures. React keeps their names as text.
window.sparsephase ??= {};

(() => {
  const h = (...parts) => React.createElement(...parts);
  const current = () => sessionStorage.getItem("photo");
  // The basis and the share that is kept start again from what suits the new picture.
  const show = (photo) => sparsephase.set({ photo, picture: null, keep: null, basis: null });

  // Only the header leads back to the tab's picture. Any other link says itself what to show.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("main a[data-route]")?.pathname.endsWith("/image")) sessionStorage.removeItem("photo");
  }, { capture: true });

  sparsephase.Pictures = () => {
    const [{ files, limit, error, progress }, setState] = React.useState({ files: [] });
    const update = (changes) => setState((state) => ({ ...state, error: null, progress: null, ...changes }));
    const call = (...request) => sparsephase.files.call("picture/upload", ...request);

    async function add(file) {
      if (file.size > limit) return update({ error: `The file is larger than the limit of ${limit / 2 ** 20} MiB.` });
      const reply = await call("POST", { name: file.name }, file, (progress) => update({ progress }));
      if (reply.added) show(reply.added);
      update(reply);
    }

    async function remove({ id, name }) {
      if (!confirm(`Delete ${name} and its results from the server?`)) return;
      if (id === current()) show(null);
      update(await call("DELETE", { id }));
    }

    React.useEffect(() => void call("GET", {}).then(update), []);
    const choose = (id) => (show(id), update({}));
    const words = { noun: "picture", formats: "PNG or JPEG", accept: "image/png,image/jpeg", examples: "Drawn pictures" };
    return h(sparsephase.files.List, { files, chosen: current(), error, progress, add, choose, remove, ...words });
  };
})();
