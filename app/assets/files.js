// A visitor's uploads, for any page that takes them. React keeps their names as text.
window.sparsephase ??= {};

(() => {
  const h = (...parts) => React.createElement(...parts);

  // fetch() cannot report an upload's progress.
  function call(route, method, query, body, onProgress) {
    return new Promise((resolve) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      request.open(method, `${route}?${new URLSearchParams(query)}`);
      if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
      request.onloadend = () => resolve(request.response ?? { error: `The server did not take the request (${request.statusText || "no answer"}).` });
      request.send(body);
    });
  }

  // What the server last said at a route, and the two changes that every kind of upload has.
  function useUploads(route, current, show) {
    const [state, setState] = React.useState({});
    const update = (changes) => setState((before) => ({ ...before, error: null, progress: null, ...changes }));

    async function add(file) {
      if (file.size > state.limit) return update({ error: `The file is larger than the limit of ${(state.limit / 2 ** 20).toLocaleString("en")} MiB.` });
      const reply = await call(route, "POST", { name: file.name }, file, (progress) => update({ progress }));
      if (reply.added) show(reply.added);
      update(reply);
    }

    async function remove({ id, name }) {
      if (!confirm(`Delete ${name} and its results from the server?`)) return;
      if (id === current()) show(null);
      update(await call(route, "DELETE", { id }));
    }

    return [{ ...state, chosen: current(), add, remove }, update];
  }

  function List({ files = [], chosen, error, progress, add, choose, remove, noun, formats, accept, examples }) {
    const [picker, list] = [React.useRef(), React.useRef()];
    const take = ([file]) => file && add(file);

    React.useEffect(() => {
      const pressed = list.current.querySelector("[aria-pressed=true]");
      if (pressed) list.current.scrollTop = pressed.offsetTop - pressed.offsetHeight;
    }, [files]);
    React.useEffect(() => {
      const listeners = new AbortController();
      for (const type of ["dragover", "drop"]) {
        const onDrag = (event) => {
          if (!event.dataTransfer.types.includes("Files")) return;
          event.preventDefault();
          if (type === "drop") take(event.dataTransfer.files);
        };
        document.addEventListener(type, onDrag, { signal: listeners.signal });
      }
      return () => listeners.abort();
    });

    const entry = (file) =>
      h("li", { key: file.id },
        h("button", { "aria-pressed": file.id === chosen, title: file.name, onClick: () => choose(file.id) }, file.name),
        h("button", { "aria-label": `Delete ${file.name}`, title: `Delete this ${noun} and its results`, onClick: () => remove(file) }, "×"));
    const pick = ({ target }) => (take(target.files), (target.value = ""));
    return h("div", { className: "uploads" },
      h("input", { type: "file", ref: picker, hidden: true, accept, onChange: pick }),
      h("button", { className: "drop", onClick: () => picker.current.click() },
        h("b", null, `Drop a ${noun} here, or choose one`),
        h("small", null, `${formats} · private to you`)),
      progress != null && h("progress", { value: progress, "aria-label": "Upload" }),
      error && h("p", { role: "alert", className: "refusal" }, error),
      h("ul", { ref: list }, files.map(entry)),
      chosen && h("button", { className: "examples", onClick: () => choose(null) }, examples));
  }

  sparsephase.files = { call, useUploads, List };
})();
