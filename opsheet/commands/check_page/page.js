"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const steps = data.steps.map(([node, op, core, folded, macs, live, reason], index) => (
  { index, node, op, folded, macs, live, core: data.cores[core], fallen: core > 0, reason: data.reasons[reason] }
));
const ROWS_AT_ONCE = 200;
const LEAST_DRAG = 4; // pixels

// The chart shows the steps from `from` up to `to`. The list has those of them that pass its filters.
const view = { from: 0, to: steps.length, listFrom: 0, cause: null };
let unlisted = [];

const grouped = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children); // A string becomes a text node.
  return made;
}

const chip = (core) => element("span", `chip c${core.colour}`, core.name);

function row(step) {
  const folded = step.folded ? ` +${step.folded}` : "";
  return element(
    "tr", step.fallen ? `fallen c${step.core.colour}` : "",
    element("td", "number faint", grouped(step.index + 1)),
    element("td", "", chip(step.core)),
    element("td", "", step.op, element("span", "faint", folded)),
    element("td", "text", step.node),
    element("td", "number", step.macs === "0" ? "" : step.macs),
    element("td", "number", step.live),
    element("td", "text", step.reason),
  );
}

function listMore() {
  document.querySelector("#nodes tbody").append(...unlisted.splice(0, ROWS_AT_ONCE).map(row));
  byId("more").hidden = !unlisted.length;
}

function list() {
  const word = byId("search").value.trim().toLowerCase();
  const onlyFallen = byId("fallen").checked;
  const chosen = view.cause === null ? steps : data.causes[view.cause].map((index) => steps[index]);
  unlisted = chosen.filter((step) => (
    step.index >= view.listFrom && step.index < view.to && (step.fallen || !onlyFallen)
    && `${step.node}\n${step.op}`.toLowerCase().includes(word)
  ));
  byId("count").textContent = `${grouped(unlisted.length)} of ${grouped(steps.length)} steps`;
  byId("clear").hidden = view.cause === null && view.listFrom === view.from;
  byId("clear").textContent = view.cause === null ? `from step ${grouped(view.listFrom + 1)} ×` : "of one cause ×";
  document.querySelector("#nodes tbody").replaceChildren();
  listMore();
  document.querySelector("#nodes .scroll").scrollTop = 0;
}

function listOnly(from, cause) {
  Object.assign(view, { listFrom: from, cause });
  list();
  byId("nodes").scrollIntoView({ block: "nearest" });
}

function zoom(from, to) {
  Object.assign(view, { from, to, listFrom: from });
  for (const svg of document.querySelectorAll(".track svg")) {
    Object.assign(svg.viewBox.baseVal, { x: from, width: to - from });
  }
  const mark = byId("peak-mark");
  if (mark) {
    const share = (Number(mark.dataset.step) + 0.5 - from) / (to - from);
    mark.hidden = share < 0 || share > 1;
    mark.style.left = `${100 * share}%`;
  }
  byId("from").textContent = `step ${grouped(from + 1)}`;
  byId("to").textContent = grouped(to);
  byId("reset").hidden = to - from === steps.length;
  byId("hint").hidden = !byId("reset").hidden;
  list();
}

function stepAt(track, x) {
  const box = track.getBoundingClientRect();
  const index = view.from + Math.floor((x - box.left) / box.width * (view.to - view.from));
  return Math.min(Math.max(index, view.from), view.to - 1);
}

// A pixel may span many steps, so in the lane of a cause the pointer goes to the nearest of its nodes.
function pointedAt(track, x) {
  const index = stepAt(track, x);
  const own = data.causes[track.closest(".cause")?.dataset.cause] ?? [];
  const shown = own.filter((other) => other >= view.from && other < view.to);
  return shown.reduce((best, other) => (Math.abs(other - index) < Math.abs(best - index) ? other : best), shown[0] ?? index);
}

function showCursor(track, first, last) {
  const box = track.getBoundingClientRect();
  const width = box.width / (view.to - view.from);
  const left = box.left - byId("chart").getBoundingClientRect().left - byId("chart").clientLeft;
  Object.assign(byId("cursor").style, { left: `${left + (first - view.from) * width}px`, width: `${(last + 1 - first) * width}px` });
  byId("cursor").hidden = false;
}

function showTip(step, event) {
  const tip = byId("tip");
  tip.replaceChildren(
    element("p", "", element("b", "", step.op), " ", chip(step.core)),
    element("p", "", step.node),
    element("p", "faint", `step ${grouped(step.index + 1)} · ${step.live} live · ${step.macs} MACs`),
    element("p", "", step.reason),
  );
  tip.hidden = false;
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24), 0)}px`;
  tip.style.top = `${Math.max(Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8), 0)}px`;
}

for (const track of document.querySelectorAll(".track")) {
  let pressedAt = null;
  const dragged = (event) => [pressedAt, event.clientX].map((x) => stepAt(track, x)).sort((a, b) => a - b);
  const leave = () => {
    pressedAt = null;
    byId("cursor").hidden = byId("tip").hidden = true;
  };
  track.onpointerdown = (event) => {
    if (event.button !== 0) return;
    pressedAt = event.clientX;
    track.setPointerCapture(event.pointerId);
  };
  track.onpointermove = (event) => {
    const index = pointedAt(track, event.clientX);
    showCursor(track, ...(pressedAt === null ? [index, index] : dragged(event)));
    showTip(steps[index], event);
  };
  track.onpointerup = (event) => {
    if (pressedAt === null) return;
    if (Math.abs(event.clientX - pressedAt) < LEAST_DRAG) {
      listOnly(pointedAt(track, event.clientX), null);
    } else {
      const [first, last] = dragged(event);
      zoom(first, last + 1);
    }
    leave();
  };
  track.onpointerleave = leave;
}

for (const cause of document.querySelectorAll(".cause")) {
  cause.querySelector("button").onclick = () => listOnly(view.from, cause.dataset.cause);
}
byId("clear").onclick = () => listOnly(view.from, null);
byId("reset").onclick = () => zoom(0, steps.length);
byId("more").onclick = listMore;
byId("search").oninput = byId("fallen").onchange = list;
byId("nodes").hidden = false;
zoom(0, steps.length);
