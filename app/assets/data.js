// The data page's own components; pages/data/ gives them their data. React keeps text as text.
window.sparsephase ??= {};

(() => {
  const h = (...parts) => React.createElement(...parts);
  const count = (number) => number.toLocaleString("en");
  const current = () => sparsephase.address.query().upload;
  const show = (upload) => sparsephase.set({ upload, choices: null, lam: null });

  // fetch() cannot report an upload's progress.
  function call(method, query, file, onProgress) {
    return new Promise((resolve) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      request.open(method, `upload?${new URLSearchParams(query)}`);
      if (file) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
      request.onloadend = () => resolve(request.response ?? { error: `The server did not take the request (${request.statusText || "no answer"}).` });
      request.send(file);
    });
  }

  sparsephase.Uploads = () => {
    const [{ tables, limit, error, progress }, setState] = React.useState({ tables: [] });
    const update = (changes) => setState((state) => ({ ...state, error: null, progress: null, ...changes }));
    const picker = React.useRef();

    async function add(file) {
      if (!file) return;
      if (file.size > limit) return update({ error: `The file is larger than the limit of ${count(limit / 2 ** 20)} MiB.` });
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
    React.useEffect(() => {
      const listeners = new AbortController();
      for (const type of ["dragover", "drop"]) {
        const take = (event) => {
          if (!event.dataTransfer.types.includes("Files")) return;
          event.preventDefault();
          if (type === "drop") add(event.dataTransfer.files[0]);
        };
        document.addEventListener(type, take, { signal: listeners.signal });
      }
      return () => listeners.abort();
    }, [limit]);

    const choose = (id) => (show(id), update({}));
    const entry = (table) =>
      h("li", { key: table.id },
        h("button", { "aria-pressed": table.id === current(), onClick: () => choose(table.id) }, table.name),
        h("button", { "aria-label": `Delete ${table.name}`, title: "Delete this table and its results", onClick: () => remove(table) }, "×"));
    const pick = ({ target }) => (add(target.files[0]), (target.value = ""));
    return h("div", { className: "uploads" },
      h("input", { type: "file", ref: picker, hidden: true, onChange: pick }),
      h("button", { className: "drop", onClick: () => picker.current.click() },
        h("b", null, "Drop a table here, or choose one"),
        h("small", null, "CSV, TSV, xlsx, npz, mat · private to you")),
      progress != null && h("progress", { value: progress, "aria-label": "Upload" }),
      error && h("p", { role: "alert", className: "refusal" }, error),
      h("ul", null, tables.map(entry), current() && h("li", null, h("button", { onClick: () => choose(null) }, "Generated examples"))));
  };

  const READING = [
    ["separator", "Separator", "What stands between columns.", { "": "automatic", comma: "comma", semicolon: "semicolon", tab: "tab", space: "space", bar: "bar" }],
    ["decimal", "Decimal mark", "Stating it also allows separators between thousands.", { "": "automatic", ".": "point", ",": "comma" }],
    ["encoding", "Encoding", "Such as cp1252 or utf-16.", "UTF-8"],
    ["header_row", "Header row", "The row of the column names, or 0 if there is none.", "automatic"],
    ["sheet", "Sheet or matrix", "The sheet of a workbook, or the predictors' variable.", "automatic"],
    ["missing", "Missing values", "Further spellings, with commas between them.", "such as -999"],
    ["not_missing", "Not missing", "Usual spellings of a missing value that are categories here, with commas between them.", "such as NA"],
    ["incomplete", "Incomplete rows", "Rows with a missing predictor. Automatic drops them while they are at most a tenth, and otherwise fills them.", { "": "automatic", drop: "drop", fill: "fill" }],
  ];
  const ROLES = { response: "Response", predictor: "Predictor", unpenalised: "Unpenalised", factor: "Factor", group: "Group", out: "Left out" };

  function state(changes) {
    const choices = { ...JSON.parse(sparsephase.address.query().choices ?? "{}") };
    sparsephase.set({ choices: JSON.stringify({ ...choices, ...changes(choices) }), lam: null });
  }

  // It shows the user's entry at once, and the server's value when that changes.
  function Field({ value, options, onChoose, ...rest }) {
    const [draft, setDraft] = React.useState(value);
    React.useEffect(() => setDraft(value), [value]);
    if (typeof options === "object") {
      const onChange = ({ target }) => (setDraft(target.value), onChoose(target.value));
      const entries = Array.isArray(options) ? options : Object.entries(options);
      return h("select", { value: draft, onChange, ...rest }, entries.map(([key, text]) => h("option", { key, value: key }, text)));
    }
    const enter = () => draft !== value && onChoose(draft.trim());
    const onKeyDown = ({ key }) => key === "Enter" && enter();
    return h("input", { value: draft, placeholder: options, onChange: ({ target }) => setDraft(target.value), onBlur: enter, onKeyDown, ...rest });
  }

  function Columns({ columns, chosen, upload }) {
    function roleOf({ name, kind }) {
      if (name === chosen.target) return "response";
      if (name === chosen.group) return "group";
      if (Object.hasOwn(chosen.roles, name)) return chosen.roles[name];
      return chosen.only_chosen || kind === "label" || kind === "extra" ? "out" : "predictor";
    }
    const assign = (name) => (role) =>
      state(({ roles, group }) => {
        if (role === "group") return { group: name };
        const change = role === "response" ? { target: name } : { roles: { ...roles, [name]: role } };
        return { ...change, group: group === name ? "" : group };
      });
    const row = (tag, content, key) =>
      h("tr", { key }, columns.map((column) => h(tag, { key: column.name, className: roleOf(column) }, content(column))));
    const menu = (column) => {
      const options = roleOf(column) === "response" ? { response: ROLES.response } : ROLES;
      return h(Field, { value: roleOf(column), options, onChoose: assign(column.name), "aria-label": `Role of ${column.name}` });
    };
    return h("div", { className: "preview", tabIndex: 0, role: "region", "aria-label": "The table's first rows" },
      h("table", null,
        h("thead", null, row("th", ({ name }) => name), upload && row("td", menu)),
        h("tbody", null, (columns[0]?.cells ?? []).map((_, i) => row("td", ({ cells }) => cells[i], i)))));
  }

  function Choices({ chosen, preview }) {
    const field = ([name, label, title, options], changes = {}) =>
      h("label", { key: name, title }, label,
        h(Field, { value: chosen[name] ?? "", options, onChoose: (value) => state(() => ({ [name]: value, ...changes })) }));
    const names = new Set([chosen.target ?? "", ...(preview?.columns.map(({ name }) => name) ?? [])]);
    const everyColumn = (only_chosen) => () => state(() => ({ only_chosen, roles: {} }));
    // Another separator, header or sheet gives other columns.
    const afresh = (name) => (["separator", "encoding", "header_row", "sheet"].includes(name) ? { target: "", group: "", roles: {} } : {});
    return h("div", { className: "choices" },
      field(["target", "Response", "The column to predict.", [...names].map((name) => [name, name || "choose…"])]),
      field(["search", "Find columns", "Show the columns whose names hold this text.", "by name"]),
      h("span", { role: "group", "aria-label": "Predictors" }, "Predictors",
        h("span", null, h("button", { onClick: everyColumn(false) }, "All"), h("button", { onClick: everyColumn(true) }, "None"))),
      READING.map((entry) => field(entry, afresh(entry[0]))));
  }

  sparsephase.TableCard = ({ data: { name, upload, chosen, preview, error } }) => {
    const size = preview && `${count(preview.shape[0])} rows, ${count(preview.shape[1])} columns`;
    const some = preview?.found > preview?.columns.length && `; ${preview.columns.length} shown, find others by name`;
    return h("details", { className: "table-card", key: upload, open: !!upload },
      h("summary", null, h("b", null, name), h("small", null, size, upload && some)),
      upload && h(Choices, { chosen, preview }),
      error && h("p", { role: "alert", className: "refusal" }, error),
      preview && h(Columns, { columns: preview.columns, chosen, upload }));
  };

  sparsephase.Coefficients = ({ data: { about, rows, unlisted, generated, chosen, one_se, csv } }) => {
    const jump = (name, lam, text, title) =>
      h("button", { "aria-pressed": chosen[name], disabled: !one_se, title, onClick: () => sparsephase.set({ lam }) }, text);
    const bar = (row) => ({ "--effect": `${100 * Math.abs(row.bar ?? 0)}%` });
    const save = () => sparsephase.save({ name: "coefficients.csv", text: csv });
    const headings = ["Term", "Coefficient", ...(generated ? ["True"] : [])];
    return h("div", { className: "coefficients" },
      h("div", { className: "tools" },
        h("h2", null, "Coefficients"),
        h("button", { onClick: save, title: "Download these coefficients." }, "CSV")),
      h("div", { className: "tools" },
        jump("best", null, "Best", "The least CV error in the stable range."),
        jump("one_se", one_se, "Sparsest within 1 s.e.", "The sparsest stable model within one standard error of the best.")),
      h("small", null, about, ". Bars show the effect of one s.d."),
      h("table", null,
        h("thead", null, h("tr", null, headings.map((text) => h("th", { key: text }, text)))),
        h("tbody", null, rows.map((row, key) =>
          h("tr", { key, style: bar(row) }, h("td", null, row.name), h("td", null, row.value), generated && h("td", null, row.truth))))),
      unlisted > 0 && h("small", null, `${count(unlisted)} more are in the download.`));
  };
})();
