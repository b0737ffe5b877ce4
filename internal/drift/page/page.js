"use strict";
const $ = (id) => document.getElementById(id);
const report = JSON.parse($("report").textContent);
const STATUSES = ["error", "drifted", "missing", "migrating", "unmanaged", "in-sync"];
const STAGES = ["expand", "backfill", "cutover", "contract"];
const BEHIND = { sla: "SLA", migration: "stalled", deprecation: "overdue", waiver: "overdue" };
// Rows are made a page at a time, and a table's detail when it is opened.
const PAGE = 100;

// Control and direction characters are spelt out, so that a name cannot pass for another.
const visible = (text) => String(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
  (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));

// el("p.faint", ...) is the only way onto the page, and takes every string as text.
function el(spec, ...children) {
  const [name, ...classes] = spec.split(".");
  const node = document.createElement(name);
  if (classes.length) node.className = classes.join(" ");
  for (const child of children.flat(2)) {
    if (child) node.append(child instanceof Node ? child : visible(child));
  }
  return node;
}

const number = (n) => n.toLocaleString("en-US");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const time = (at, exact = true) => (!at ? "undated" : (exact ? "" : "by ") + at.slice(0, 16).replace("T", " "));
const quoted = (name) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : "`" + name.replaceAll("`", "``") + "`");
const path = (names) => (names && names.length ? names.map(quoted).join(".") : "the table");
const tag = (text, tone = text) => el("span.tag." + tone, text);
const faint = (...text) => el("span.faint", ...text);
const list = (items, draw) => items && items.length > 0 && el("ul", items.map((item) => el("li", draw(item))));
const compared = Boolean(report.since);
const isNew = (alert) => compared && alert.state === "new";
const alertsOf = (table) => table.alerts || [];
const unproven = (table) => Boolean(table.sla?.some((c) => c.result === "unknown"));
const needsAttention = (table) => alertsOf(table).some((alert) => alert.severity === "error");

function runnable(text) {
  const pre = el("pre", text);
  const copy = el("button.link", "Copy");
  copy.onclick = async () => {
    getSelection().selectAllChildren(pre);
    copy.textContent = await navigator.clipboard?.writeText(text).then(() => "Copied", () => null) || "Selected";
  };
  return el("div.run", pre, copy);
}

function folded(title, draw) {
  const details = el("details", el("summary.faint", title));
  details.addEventListener("toggle", () => details.append(draw()), { once: true });
  return details;
}

const age = (alert) => alert && compared && (isNew(alert) ? tag("new") : tag("since " + alert.first_seen.slice(0, 10), "old"));

function drawAlert(alert) {
  return [age(alert), " ", alert.message, " ", el("span.rule", alert.rule, alert.severity !== "error" && ` (${alert.severity})`)];
}

// Signs and classes are those of the plan, which leads from the table to git.
function drawDiff(changes, alerts) {
  const alertOf = new Map(alerts.map((alert) => [alert.fingerprint, alert]));
  const branch = () => ({ changes: [], children: new Map() });
  const root = branch();
  for (const change of changes) {
    let node = root;
    for (const name of change.path) {
      if (!node.children.has(name)) node.children.set(name, branch());
      node = node.children.get(name);
    }
    node.changes.push(change);
  }
  const drawChange = (name, change) => {
    const [sign, tone] = { add: ["+", "safe"], drop: ["−", "dangerous"] }[change.kind] || ["~", "other"];
    const type = { add: change.to, drop: change.from }[change.kind];
    const remedy = change.strategy === "skipped" ? tag("left as it is", "old") : tag(`${change.kind}: ${change.class}`, change.class);
    return el("div", el("code.field." + tone, `${sign} ${name}`), type && el("code.faint", " " + (type.length > 70 ? type.slice(0, 69) + "…" : type)),
      " ", change.says, " ", remedy, " ", change.strategy === "refused" ? tag("refused") : change.intended && tag("intended", "migrating"),
      " ", age(alertOf.get(change.fingerprint)), change.happened && el("p.faint", `${change.happened.what}, ${time(change.happened.time, change.happened.exact)}`));
  };
  const drawChildren = (node) => node.children.size > 0 && el("ul", [...node.children].map(([name, child]) =>
    el("li", child.changes.length ? child.changes.map((change) => drawChange(quoted(name), change)) : el("code", quoted(name)), drawChildren(child))));
  const tree = drawChildren(root);
  if (tree) tree.className = "diff";
  return [root.changes.map((change) => drawChange("(table)", change)), tree, el("p.rule", "Signs and classes show what it takes to reach git.")];
}

function drawMigration(m) {
  const stages = el("span.stages", STAGES.map((stage) => tag(stage, stage === m.stage ? "migrating" : "old")));
  return [el("p", m.verb, " ", el("code", path(m.path)), " ", stages, " ", m.stalled && tag("stalled")),
    el("p.faint", m.undated ? "No trace in the table yet." : `At this stage for ${count(m.days_at_stage, "day")}, ${count(m.days, "day")} in all.`,
      ` Next: ${m.waits}.`)];
}

function drawConsumer(c) {
  const use = c.use === "possible" ? "may use" : c.use;
  return [el("b", c.name), c.owner && ` (${c.owner})`, ` ${use} `, c.paths ? el("code", c.paths.map(path).join(", ")) : "the table", " ",
    c.file && faint(c.file, c.line && ":" + c.line)];
}

function drawFiles(s, several) {
  const n = s.partitions.length;
  return [el("p", el("b", count(s.files, "file")), several && ": " + (s.differs ? s.differs.join(", ") : "the fields of the newest files")),
    el("p.faint", `Written ${time(s.first)} to ${time(s.last)}, such as `, el("code", s.example)),
    folded(n ? `Schema and ${count(n, "partition")}` : "Schema", () => el("div.run", el("pre", [s.schema, ...s.partitions].join("\n"))))];
}

function drawVersion(v) {
  return el("li", el("p", el("b", time(v.time, v.exact)), " ", faint(`schema ${v.schema_id}, ${count(v.fields, "field")}`)),
    (v.events || []).map((event) => el("p", event)), v.more && el("p.faint", `and ${number(v.more)} more: see lakeplan history`));
}

function drawDetail(t) {
  const drawn = new Set(t.changes.map((change) => change.fingerprint));
  const sections = {
    "Alerts": list(alertsOf(t).filter((alert) => alert.rule !== "schema-drifted" || !drawn.has(alert.fingerprint)), drawAlert),
    "Schema": t.changes.length > 0 && drawDiff(t.changes, alertsOf(t)),
    "Migrations": list(t.migrations, drawMigration),
    "Deadlines": list(t.deadlines, (d) => [tag(d.state), " ", d.message]),
    "Consumers": (t.consumers || t.lineage_unknown) && [list(t.consumers, drawConsumer),
      t.lineage_unknown && el("p.faint", "No lineage covers the table, so others may be affected.")],
    "SLA": list(t.sla, (c) => [tag(c.result), " ", c.message, c.sql && runnable(c.sql)]),
    "Findings": list(t.findings, (f) => [f.message, " ", el("span.rule", f.rule), f.fix && el("pre.faint", f.fix)]),
    "Files": list(t.file_schemas, (s) => drawFiles(s, t.file_schemas.length > 1)),
    "Timeline": t.timeline && el("ol.timeline", t.timeline.map(drawVersion)),
    "Notes": list(t.notes, (note) => note),
    "What to run": list(t.next, (a) => [faint(a.for[0].toUpperCase() + a.for.slice(1)), runnable(a.text)]),
    "Table": [el("p.faint", [t.format, t.location, t.desired && "desired: " + t.desired, t.last_commit && "last commit " + time(t.last_commit)]
      .filter(Boolean).join(" · "))],
  };
  return el("div.detail", Object.entries(sections).map(([title, body]) => body && el("section", el("h3", title), el("div", body))));
}

function gist(t) {
  const alerts = alertsOf(t), m = t.migrations?.[0];
  const first = alerts.find(isNew) || alerts[0];
  if (first) {
    // What the status does not say: an SLA, a stall or a deadline.
    const kinds = new Set(alerts.filter((alert) => alert.severity === "error").map((alert) => BEHIND[alert.rule.split("-")[0]]).filter(Boolean));
    return [isNew(first) && tag("new"), [...kinds].flatMap((kind) => [" ", tag(kind, "breached")]), " ",
      alerts.length > 1 && tag(count(alerts.length, "alert"), "old"), " ", first.message];
  }
  if (m) return faint(`${m.verb} ${path(m.path)}: at ${m.stage}${m.undated ? "" : " for " + count(m.days_at_stage, "day")}, on schedule`);
  if (unproven(t)) return [tag("SLA not proven", "unknown"), " ", faint(t.sla.find((c) => c.result === "unknown").message)];
  return t.findings && faint(t.findings[0].message);
}

function drawRow(t) {
  const row = el("details", el("summary", el("span.status", tag(t.status)), el("span.name", t.table), el("span.gist", gist(t)), el("span.owner", t.owner)));
  row.addEventListener("toggle", () => row.append(drawDetail(t)), { once: true });
  return row;
}

// Filters

const filter = { words: [], statuses: new Set(), owner: "", alerts: "" };
const NOBODY = "\0";
const owners = [NOBODY, ...[...new Set([...report.tables.map((t) => t.owner), ...report.notices.map((n) => n.owner)].filter(Boolean))].sort()];
const searchTexts = new WeakMap();
let matches = [];

function searchText(t) {
  if (!searchTexts.has(t)) {
    searchTexts.set(t, [t.table, t.owner, t.location, t.format, alertsOf(t).map((a) => a.message + " " + a.rule),
      (t.changes || []).map((c) => c.path.join(".")), (t.consumers || []).map((c) => c.name + " " + (c.owner || "")),
      (t.timeline || []).map((v) => v.events)].flat(2).join("\n").toLowerCase());
  }
  return searchTexts.get(t);
}

const isTable = (t) => !t.unsearched;
const ownedAndFound = (t) => (!filter.owner || (t.owner || NOBODY) === filter.owner) && filter.words.every((word) => searchText(t).includes(word));
const passes = (t) => (!filter.statuses.size || filter.statuses.has(t.status)) &&
  (!filter.alerts || (filter.alerts === "unproven" ? unproven(t) : alertsOf(t).some((alert) => filter.alerts === "any" || isNew(alert)))) && ownedAndFound(t);

function showMore() {
  const from = $("tables").childElementCount;
  $("tables").append(...matches.slice(from, from + (from ? 5 : 1) * PAGE).map(drawRow));
  const left = matches.length - $("tables").childElementCount;
  $("more").hidden = left === 0;
  $("more").textContent = `Show more (${number(left)} left)`;
}

function drawList(title, items, draw) {
  if (!items.length) return [];
  const card = el("ul.card", items.slice(0, PAGE).map((item) => el("li", draw(item))));
  if (items.length > PAGE) card.append(el("li.faint", `and ${number(items.length - PAGE)} more; search, or choose an owner`));
  return [el("h2", `${title} (${number(items.length)})`), card];
}

function drawLists() {
  const alertsIn = (records) => records.filter(ownedAndFound).flatMap((r) => alertsOf(r).map((alert) => ({ ...alert, table: r.table })));
  const drawOld = (a) => [el("b", a.table), " ", a.message, " ", faint("first seen " + a.first_seen.slice(0, 10))];
  const reminders = report.notices.flatMap((n) => (n.reminders || []).map((line) => ({ owner: n.owner, table: line }))).filter(ownedAndFound);
  $("lists").replaceChildren(
    ...drawList("Resolved", alertsIn(report.resolved), drawOld),
    ...drawList("Not checked today, and not resolved", alertsIn(report.unconfirmed), drawOld),
    ...drawList("Reminders to consumers", reminders, (r) => [el("b", r.owner || "No owner"), " ", r.table]));
}

function apply() {
  filter.words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  filter.owner = $("owner").value === "" ? "" : owners[Number($("owner").value)];
  filter.alerts = $("alerts").value;
  matches = report.tables.filter(passes);
  const filtered = filter.words.length > 0 || filter.statuses.size > 0 || Boolean(filter.owner || filter.alerts);
  const shown = matches.filter(isTable).length;
  const locations = matches.length > shown ? " and " + count(matches.length - shown, "unsearched location") : "";
  $("count").textContent = filtered ? `${number(shown)} of ${count(report.summary.tables, "table")}${locations}` : count(shown, "table") + locations + ", the gravest first";
  $("clear").hidden = !filtered;
  for (const button of $("statuses").children) button.setAttribute("aria-pressed", filter.statuses.has(button.value));
  $("tables").replaceChildren();
  showMore();
  if (matches.length === 1) $("tables").firstChild.open = true;
  drawLists();
}

function drawSummary() {
  const s = report.summary, grave = report.tables.filter(isTable).filter(needsAttention).length;
  $("about").textContent = visible([time(report.now) + " UTC", ...(report.env ? [report.env] : [])].join(" · "));
  $("headline").textContent = grave ? `${number(grave)} of ${count(s.tables, "table")} need${grave === 1 ? "s" : ""} attention`
    : report.errors.length || s.unsearched ? "The report is not complete"
    : s.new + s.continuing ? `${count(s.new + s.continuing, "warning")} in ${count(s.tables, "table")}`
    : s.unproven ? `No drift in ${count(s.tables, "table")}` : `Nothing needs attention in ${count(s.tables, "table")}`;
  $("since").textContent = !compared ? `${count(s.new, "alert")}. Not compared with an earlier report.`
    : `Alerts since ${time(report.since)}: ${number(s.new)} new, ${number(s.continuing)} continuing, ${number(s.resolved)} resolved` +
      (s.unconfirmed ? `, ${number(s.unconfirmed)} that could not be checked.` : ".");
  if (s.unsearched) $("since").append(` ${count(s.unsearched, "location")} could not be searched.`);
  if (s.unproven) $("since").append(` The SLA of ${count(s.unproven, "table")} is not proven.`);
  $("errors").append(...report.errors.map((message) => el("p.banner", message)));
  for (const status of STATUSES) {
    const button = el(`button.${status}${s.statuses[status] ? "" : ".none"}`, el("b", number(s.statuses[status])), status);
    button.value = status;
    button.onclick = () => {
      if (!filter.statuses.delete(status)) filter.statuses.add(status);
      apply();
    };
    $("statuses").append(button);
  }
  $("owner").append(new Option("All owners", ""));
  owners.forEach((owner, i) => $("owner").append(new Option(owner === NOBODY ? "No owner" : visible(owner), i)));
  if (!compared) $("alerts").lastElementChild.remove();
  if (s.unproven) $("alerts").append(new Option("SLA not proven", "unproven"));
}

$("search").oninput = $("owner").onchange = $("alerts").onchange = apply;
$("more").onclick = showMore;
$("clear").onclick = () => {
  $("search").value = $("owner").value = $("alerts").value = "";
  filter.statuses.clear();
  apply();
};
$("theme").onclick = () => {
  const theme = document.documentElement.dataset;
  theme.theme = (theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark";
};
drawSummary();
apply();
