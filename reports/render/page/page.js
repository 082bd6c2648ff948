// The case list and the theme switch. Text reaches the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const thousands = (n) => n.toLocaleString("en-US");

function setUpTheme() {
  const root = document.documentElement;
  byId("theme").hidden = false;
  byId("theme").onclick = () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
  };
}

// The statuses in the order of the list, each with a sign so that colour is never alone.
const signs = { broken: "▼", fixed: "▲", flaky: "~", unscored: "?", failed: "✗", "not tried": "○", "not compared": "○", passed: "✓" };

function word(c, status) {
  return (c.observed && { passed: "agrees", failed: "disagrees" }[status]) || status;
}

function tally(side) {
  const scored = side ? side.trials.filter((t) => t !== "unscored") : [];
  return scored.length ? `${scored.filter((t) => t === "passed").length}/${scored.length}` : "–";
}

function stepView(step) {
  if (step.label) return element("p", "said", element("small", "", step.label), step.text);
  const marked = (differs, ...parts) => element("div", "", element(differs ? "mark" : "span", "", ...parts));
  const args = (step.args ?? []).map((arg) => marked(arg.differs, `${arg.name}: ${arg.value}`));
  return element("div", "call", marked(step.differs, element("b", "", step.skill)), ...args);
}

function sideView(c, side, label) {
  const view = element("div", "side", element("h3", "", label || "trace"));
  if (!side?.trials.length) {
    view.append(element("p", "muted", side ? "Not tried." : "This run lacks the case, or has another version of it."));
    return view;
  }
  side.trials.forEach((status, i) => {
    if (i === side.main) view.firstChild.append(element("small", "", "confirming"));
    const sign = element("span", status, signs[status]);
    sign.title = word(c, status);
    view.firstChild.append(sign);
  });
  const steps = side.steps ?? [];
  const status = side.trials[side.shown];
  const which = side.trials.length > 1 && `trial ${side.shown + 1} of ${side.trials.length}`;
  view.append(...steps.map(stepView));
  if (status !== "unscored" && !steps.some((step) => step.skill)) view.append(element("p", "muted", "Used no skill."));
  if (side.why) view.append(element("p", `why ${status}`, side.why));
  view.append(element("small", "", [which, side.scores].filter(Boolean).join(" · ")));
  return view;
}

function detailView(c, labels) {
  const facts = [c.id, c.place, c.critical && "critical", ...(c.tags ?? [])].filter(Boolean).join(" · ");
  const history = c.history && element("details", "", element("summary", "muted", "Earlier in the conversation"), ...c.history.map(stepView));
  const expected = element("div", "side", element("h3", "", c.observed ? "recorded" : "expected"), ...c.expected.map(stepView));
  const sides = c.sides.map((side, i) => sideView(c, side, labels[i]));
  return element("div", "detail", history, element("p", "request", c.request), element("small", "", facts), element("div", "sides", expected, ...sides));
}

function rowView(c, labels) {
  const chip = element("span", `chip ${c.status}`, `${signs[c.status]} ${word(c, c.status)}`);
  const tallies = element("span", "n muted", c.sides.map(tally).join(c.sides.length === 2 ? " → " : " · "));
  const row = element("details", "", element("summary", "",
    element("span", "", chip), element("span", "id", c.id), element("span", "", c.request), element("span", "muted", c.route), tallies));
  row.ontoggle = () => row.children.length === 1 && row.append(detailView(c, labels));
  return row;
}

const fold = (text) => text.normalize("NFKC").toLowerCase();

function searchText(c) {
  c.text ??= fold([c.id, c.request, ...c.skills, ...(c.tags ?? []), ...c.sides.map((side) => side?.why ?? "")].join("\n"));
  return c.text;
}

// narrowing returns the filter that a link elsewhere on the page stands for.
function narrowing(link, labels) {
  const { skill, tag, route, took, case: id } = link.dataset;
  const arm = link.closest("[data-arm]")?.dataset.arm;
  const side = arm === undefined ? -1 : labels.lastIndexOf(arm);
  if (id !== undefined) return { label: `case ${id}`, keeps: (c) => c.id === id };
  if (skill !== undefined) return { label: `skill ${skill}`, keeps: (c) => c.skills.includes(skill) };
  if (tag !== undefined) return { label: `tag ${tag}`, keeps: (c) => c.tags?.includes(tag) };
  return { label: `${route} → ${took}`, keeps: (c) => c.route === route && c.sides.at(side)?.took?.includes(took) };
}

function setUpCases(data) {
  const [labels, ...cases] = data.trim().split("\n").map((line) => JSON.parse(line));
  const order = Object.keys(signs);
  cases.sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  const list = byId("list"), search = byId("search"), narrowed = byId("narrowed"), more = byId("more");
  const pageSize = 50;
  let status = "all", narrow = null, found = [];

  const allObserved = { observed: cases.every((c) => c.observed) };
  const buttons = ["all", ...order.filter((name) => cases.some((c) => c.status === name))].map((name) => {
    const button = element("button");
    button.value = name;
    button.onclick = () => { status = name; update(); };
    return button;
  });
  byId("statuses").append(...buttons);

  function extend() {
    const start = list.children.length;
    list.append(...found.slice(start, start + Math.max(pageSize, start)).map((c) => rowView(c, labels)));
    more.hidden = list.children.length >= found.length;
    return list.children[start];
  }

  function update() {
    const terms = fold(search.value).split(/\s+/).filter(Boolean);
    const matching = cases.filter((c) => (!narrow || narrow.keeps(c)) && terms.every((term) => searchText(c).includes(term)));
    const having = (name) => matching.filter((c) => name === "all" || c.status === name);
    for (const button of buttons) {
      button.textContent = `${word(allObserved, button.value)} ${thousands(having(button.value).length)}`;
      button.setAttribute("aria-pressed", button.value === status);
    }
    found = having(status);
    byId("count").textContent = `${thousands(found.length)} of ${thousands(cases.length)}`;
    narrowed.hidden = !narrow;
    narrowed.textContent = narrow ? `${narrow.label} ✕` : "";
    list.replaceChildren();
    if (!extend()) list.append(element("p", "muted", "No case matches."));
  }

  search.oninput = update;
  more.onclick = () => extend().firstChild.focus({ preventScroll: true });
  narrowed.onclick = () => { narrow = null; update(); search.focus(); };
  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-case], [data-skill], [data-tag], [data-route]");
    if (!link) return;
    [narrow, status, search.value] = [narrowing(link, labels), "all", ""];
    update();
    if (found.length === 1) list.firstChild.open = true;
    (list.querySelector("summary") ?? narrowed).focus({ preventScroll: true });
    byId("cases").scrollIntoView();
  });
  document.addEventListener("keydown", (event) => {
    const row = event.target.matches("#list > details > summary") && event.target.parentNode;
    const next = row && { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
    const target = event.key === "/" && event.target !== search ? search : next?.firstChild;
    if (target) {
      event.preventDefault();
      target.focus();
    }
  });
  update();
}

setUpTheme();
if (byId("data")) setUpCases(byId("data").textContent);
else for (const link of document.querySelectorAll("[data-case]")) link.disabled = true;
