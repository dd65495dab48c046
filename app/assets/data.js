// The data page's own components; pages/data/ gives them their data. React keeps text as text.
window.sparsephase ??= {};

(() => {
  const h = (...parts) => React.createElement(...parts);
  const count = (number) => number.toLocaleString("en");
  const current = () => sessionStorage.getItem("upload");
  const stated = () => JSON.parse(sessionStorage.getItem("choices") ?? "{}");
  const settings = () => Object.fromEntries(sparsephase.address.settings());

  // A table opens as it was left. One that has nothing kept takes over the penalty and the check.
  function show(upload, { choices = null, model } = {}) {
    const stale = model ? Object.keys(settings()) : ["lam", "a", "pin", "zoom", "example", "seed"];
    sparsephase.set({ ...Object.fromEntries(stale.map((name) => [name, null])), ...model, upload, choices });
  }

  // Only the header leads back to the tab's table. Any other link says itself what to show.
  document.addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
    const link = target.closest("main a[data-route]");
    if (link?.pathname.endsWith("/data") && !(ctrlKey || metaKey || shiftKey)) sessionStorage.removeItem("upload");
  }, { capture: true });

  const call = (...request) => sparsephase.files.call("upload", ...request);

  // One save is in flight at a time, and only each table's latest state waits behind it.
  const unsaved = new Map();
  let saving = Promise.resolve();
  function keep(onError) {
    const id = current();
    if (!id) return;
    const waiting = unsaved.has(id);
    unsaved.set(id, JSON.stringify({ choices: JSON.stringify({ ...stated(), search: "" }), model: settings() }));
    if (waiting) return;
    saving = saving.then(async () => {
      const body = unsaved.get(id);
      unsaved.delete(id);
      const { error } = await call("PUT", { id }, body);
      if (error && id === current()) onError({ error: `Your choices could not be kept with the table. ${error}` });
    });
  }

  // A page that only borrows the tables neither reads nor changes the model kept with them.
  sparsephase.Uploads = ({ data: { borrowed } }) => {
    const [uploads, update] = sparsephase.files.useUploads("upload", current, show);

    async function choose(id) {
      sparsephase.display.waiting(true);
      await saving;
      const reply = id ? await call("GET", { id }) : {};
      show(id, borrowed ? { choices: reply.kept?.choices } : reply.kept);
      update(reply);
    }

    // A link from Jobs ends in the job's key, and one that names an example means that example.
    async function arrive() {
      const job = location.hash.slice(1);
      if (job || settings().example || settings().seed) sessionStorage.removeItem("upload");
      const reply = await call("GET", { job });
      if (job && reply.error) update(await call("GET", {}));
      if (reply.job) {
        Object.assign(sessionStorage, reply.job);
        history.replaceState(null, "", location.pathname + location.search);
        if (settings().lam === "0") sparsephase.address.write({ lam: null }, { amend: true }); // run before there was a fit
        sparsephase.exchange.ask();
      }
      update(reply);
    }

    React.useEffect(() => void arrive(), []);
    React.useEffect(() => {
      const listeners = new AbortController();
      if (!borrowed) addEventListener("sparsephase:set", () => keep(update), { signal: listeners.signal });
      return () => listeners.abort();
    }, []);

    const words = { noun: "table", formats: "CSV, TSV, xlsx, npz, mat", examples: "Generated examples" };
    return h(sparsephase.files.List, { ...uploads, files: uploads.tables, choose, ...words });
  };

  const READING = [
    ["separator", "Separator", "What stands between columns.", { "": "automatic", comma: "comma", semicolon: "semicolon", tab: "tab", space: "space", bar: "bar" }],
    ["decimal", "Decimal mark", "Stating it also allows separators between thousands.", { "": "automatic", ".": "point", ",": "comma" }],
    ["encoding", "Encoding", "Such as cp1252 or utf-16.", "UTF-8"],
    ["header_row", "Header row", "The row of the column names, or 0 if there is none.", "automatic"],
    ["missing", "Missing values", "Further spellings, with commas between them.", "such as -999"],
    ["not_missing", "Not missing", "Usual spellings of a missing value that are categories here, with commas between them.", "such as NA"],
    ["incomplete", "Incomplete rows", "Rows with a missing predictor. Automatic drops them while they are at most a tenth, and otherwise fills them.", { "": "automatic", drop: "drop", fill: "fill" }],
  ];
  const IRRELEVANT = { text: [], workbook: ["separator", "encoding"], arrays: ["separator", "encoding", "decimal", "header_row", "not_missing"] };
  const kindOf = (name) => (/\.xls[xm]$/i.test(name) ? "workbook" : /\.(np[zy]|mat)$/i.test(name) ? "arrays" : "text");
  const ROLES = { response: "Response", predictor: "Predictor", unpenalised: "Unpenalised", factor: "Factor", group: "Group", weights: "Weight", out: "Left out" };
  // The roles that only one column can have, and the choices that name it.
  const SINGLE = { response: "target", group: "group", weights: "weights" };

  function state(changes) {
    const choices = stated();
    const changed = changes(choices);
    // What was said of one response does not hold for another, and each loss has its own usual a.
    const stale = "target" in changed ? { loss: "", event: "" } : "loss" in changed ? { event: "" } : null;
    // Another problem has another λ scale, but a search changes only the preview.
    const model = { ...(!("search" in changed) && { lam: null }), ...(stale && { a: null }) };
    sparsephase.set({ choices: JSON.stringify({ ...choices, ...stale, ...changed }), ...model });
  }

  // It shows the user's entry at once, and the server's value when that or `asked` changes.
  function Field({ value, asked, options, barred, onChoose, ...rest }) {
    const [draft, setDraft] = React.useState(value);
    React.useEffect(() => setDraft(value), [value, asked]);
    if (typeof options === "object") {
      const onChange = ({ target }) => (setDraft(target.value), onChoose(target.value));
      const entries = Array.isArray(options) ? options : Object.entries(options);
      return h("select", { value: draft, onChange, ...rest }, entries.map(([key, text]) => h("option", { key, value: key, disabled: key === barred }, text)));
    }
    const enter = () => draft !== value && onChoose(draft.trim());
    const onKeyDown = ({ key }) => key === "Enter" && enter();
    return h("input", { value: draft, placeholder: options, onChange: ({ target }) => setDraft(target.value), onBlur: enter, onKeyDown, ...rest });
  }

  function Columns({ columns, chosen, upload, left_out = [] }) {
    function roleOf({ name, kind }) {
      if (name === chosen.target) return "response";
      if (name === chosen.group) return "group";
      if (name === chosen.weights) return "weights";
      if (left_out.includes(name)) return "out";
      if (Object.hasOwn(chosen.roles, name)) return chosen.roles[name];
      return chosen.only_chosen || kind === "label" || kind === "extra" ? "out" : "predictor";
    }
    const assign = (name) => (role) =>
      state((choices) => {
        const given_up = Object.fromEntries(Object.values(SINGLE).filter((key) => choices[key] === name).map((key) => [key, ""]));
        return { ...given_up, ...(role in SINGLE ? { [SINGLE[role]]: name } : { roles: { ...choices.roles, [name]: role } }) };
      });
    const row = (tag, content, key) =>
      h("tr", { key }, columns.map((column) => h(tag, { key: column.name, className: roleOf(column), title: column.name }, content(column))));
    const menu = (column) => {
      const options = roleOf(column) === "response" ? { response: ROLES.response } : ROLES;
      const barred = (left_out.includes(column.name) || column.kind === "extra") && !chosen.only_chosen && "predictor"; // a notice says why
      return h(Field, { value: roleOf(column), asked: chosen.roles[column.name], options, barred, onChoose: assign(column.name), "aria-label": `Role of ${column.name}` });
    };
    return h("div", { className: "preview", tabIndex: 0, role: "region", "aria-label": "The table's first rows" },
      h("table", null,
        h("thead", null, row("th", ({ name }) => name), upload && row("td", menu)),
        h("tbody", null, (columns[0]?.cells ?? []).map((_, i) => row("td", ({ cells }) => cells[i], i)))));
  }

  const NO_COLUMNS = { target: "", group: "", weights: "", roles: {} };

  // A matrix that was saved alone gets its response from a second file.
  function TargetFile({ upload, stored, name }) {
    const [picker, [problem, setProblem]] = [React.useRef(), React.useState()];
    async function add({ target }) {
      const [file] = target.files;
      const { error, target_file } = await call("POST", { id: upload, name: file.name }, file);
      target.value = "";
      setProblem(error);
      if (target_file && upload === current()) state(() => ({ ...NO_COLUMNS, target_file }));
    }
    return h("span", { role: "group", "aria-label": "Response file", title: "A table or a vector with the response, and any weights or groups, for each row of the matrix." }, "Response file",
      h("input", { type: "file", ref: picker, hidden: true, onChange: add }),
      h("span", null,
        h("button", { className: "file", onClick: () => picker.current.click() }, name ?? "Add…"),
        stored && h("button", { className: "remove", "aria-label": "Stop using the response file", onClick: () => state(() => ({ ...NO_COLUMNS, target_file: "" })) }, "×")),
      problem && h("span", { role: "alert" }, problem));
  }

  function Choices({ upload, name, target_name, sheets = [], chosen, preview, classes = [], loss }) {
    const kind = kindOf(name);
    const relevant = ([setting]) => [kind, ...(target_name ? [kindOf(target_name)] : [])].some((one) => !IRRELEVANT[one].includes(setting));
    // Both show what is fitted. A refused choice stays, so that it can be taken back.
    const shown = { ...chosen, loss: chosen.loss || loss, event: chosen.event || classes[1] };
    const events = classes.length ? classes.map((value) => [value, value]) : [["", "automatic"], [chosen.event, chosen.event]];
    const field = ([name, label, title, options], changes = {}) =>
      h("label", { key: name, title, "data-choice": name }, label,
        h(Field, { value: shown[name] ?? "", options, onChoose: (value) => state(() => ({ [name]: value, ...changes })) }));
    const names = new Set([chosen.target ?? "", ...(preview?.columns.map(({ name }) => name) ?? [])]);
    const everyColumn = (only_chosen) => () => state(() => ({ only_chosen, roles: {} }));
    // Another separator, header or sheet gives other columns.
    const afresh = (name) => (["separator", "encoding", "header_row", "sheet"].includes(name) ? NO_COLUMNS : {});
    const sheet = kind === "arrays" ? ["Matrix", "The variable that holds the predictors."] : ["Sheet", "The sheet that holds the table."];
    return h("div", { className: "choices" },
      sheets.length > 1 && field(["sheet", ...sheet, [["", "automatic"], ...sheets.map((name) => [name, name])]], afresh("sheet")),
      field(["target", "Response", "The column to predict.", [...names].map((name) => [name, name || "choose…"])]),
      kind === "arrays" && h(TargetFile, { upload, stored: chosen.target_file, name: target_name }),
      shown.event && field(["event", "Event", "The value whose probability is predicted.", events]),
      (classes.length > 0 || chosen.loss) && field(["loss", "Loss", "Logistic fits a probability. Squared fits the two values as numbers.", { logistic: "logistic", squared: "squared" }]),
      field(["search", "Find columns", "Show the columns whose names hold this text.", "by name"]),
      h("span", { role: "group", "aria-label": "Predictors" }, "Predictors",
        h("span", null, h("button", { onClick: everyColumn(false) }, "All"), h("button", { onClick: everyColumn(true) }, "None"))),
      READING.filter(relevant).map((entry) => field(entry, afresh(entry[0]))));
  }

  sparsephase.TableCard = ({ data }) => {
    const { name, upload, chosen, preview, used, left_out, notices = [], error } = data;
    const size = preview && `${count(preview.shape[0])} rows, ${count(preview.shape[1])} columns`;
    const sparse = preview?.non_zeros != null && `, ${count(preview.non_zeros)} non-zeros`;
    const some = preview?.found > preview?.columns.length && `; ${preview.columns.length} shown, find others by name`;
    const fewer = used?.[0] < preview?.shape[0] && h("mark", null, `${count(used[0])} rows used`);
    return h("div", { className: "table-card", "data-fitted": !!used },
      h("details", { key: upload, open: !!upload },
        h("summary", null, h("b", null, name), h("small", null, size, sparse, upload && some, fewer)),
        upload && h(Choices, data),
        preview && h(Columns, { columns: preview.columns, chosen, upload, left_out })),
      error && h("p", { role: "alert", className: "refusal" }, error),
      notices.length > 0 && h("ul", { className: "notices", tabIndex: 0, "aria-label": "Notices about the table" },
        notices.map((text, key) => h("li", { key }, text))));
  };

  sparsephase.Coefficients = ({ data: { about, scores, odds, rows, claimed, claims, unlisted, generated, chosen, best, one_se, csv } }) => {
    // The page's default follows the best model, but a lesson may have its own.
    const isDefault = (lam) => Math.abs(sparsephase.controls.specs.lam.default / lam - 1) < 0.01;
    const jump = (name, lam, text, title) =>
      h("button", { "aria-pressed": chosen[name], disabled: !one_se, title, onClick: () => sparsephase.set({ lam: name === "best" && isDefault(lam) ? null : lam }) }, text);
    const bar = (row) => ({ "--effect": `${100 * Math.abs(row.bar ?? 0)}%` });
    const save = () => sparsephase.save({ name: "coefficients.csv", text: csv });
    const headings = ["Term", "Value", ...(odds ? ["Odds ×"] : []), "Picked", ...(generated ? ["True"] : [])];
    return h("div", { className: odds ? "coefficients odds" : "coefficients" },
      h("div", { className: "tools" },
        h("h2", null, "Coefficients"),
        h("button", { onClick: save, title: "Download these coefficients." }, "CSV")),
      h("div", { className: "tools" },
        jump("best", best, "Best", "The least CV error, or the empty model if nothing clearly beats that."),
        jump("one_se", one_se, "Sparsest within 1 s.e.", "The sparsest model within one standard error of the best.")),
      scores.AUC && h("dl", { className: "scores", title: "On rows that were left out of the fit." },
        Object.entries(scores).map(([key, value]) => h("div", { key }, h("dt", null, key), h("dd", null, value)))),
      h("details", { className: "claims" },
        h("summary", null, claimed),
        h("small", null, "They do not depend on the λ shown. “or” joins columns that the data cannot tell apart."),
        h("ul", null, claims.map((claim, key) => h("li", { key }, claim)))),
      h("small", null, about, ". Bars show the effect of one s.d. Discoveries are bold. “Picked” is how often in half-samples.", odds && " “Odds ×” is the odds ratio for one unit."),
      h("table", null,
        h("thead", null, h("tr", null, headings.map((text) => h("th", { key: text }, text)))),
        h("tbody", null, rows.map((row, key) =>
          h("tr", { key, style: bar(row), className: row.discovered ? "discovered" : null }, h("td", null, row.name), h("td", null, row.value), odds && h("td", null, row.odds), h("td", null, row.share), generated && h("td", null, row.truth))))),
      unlisted > 0 && h("small", null, `${count(unlisted)} more are in the download.`));
  };
})();
