// Graphs can be read without this. It adds zooming, panning and searching, and opens a node without leaving the page.
// It uses Panzoom, which moves the sheet that a graph is drawn on.
"use strict";

const largestZoom = 2; // times the size at which a graph is drawn
const keyStep = 80;
const smallestDrag = 4;
const zooms = new WeakMap();

// The result is how much the graph was shrunk to fit its window.
function fitOf(graph) {
  const svg = graph.querySelector("svg");
  const drawn = svg.viewBox.baseVal;
  return Math.min(1, svg.clientWidth / drawn.width, svg.clientHeight / drawn.height);
}

// A graph gets its Panzoom when it is first used, since a folded one has no size before that.
function zoomOf(graph) {
  if (!zooms.has(graph)) {
    const options = { canvas: true, minScale: 1, cursor: "grab", touchAction: "pan-y", noBind: true };
    zooms.set(graph, Panzoom(graph.querySelector(".graph-sheet"), options));
  }
  const zoom = zooms.get(graph);
  zoom.setOptions({ maxScale: largestZoom / fitOf(graph) });
  return zoom;
}

function centreOf(element) {
  const box = element.getBoundingClientRect();
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
}

// This brings a node to the middle of the window, at a size that can be read.
function showNode(graph, node) {
  const zoom = zoomOf(graph);
  const sheet = graph.querySelector(".graph-sheet");
  const shownScale = sheet.getBoundingClientRect().width / sheet.offsetWidth;
  const from = centreOf(node.querySelector("rect"));
  const to = centreOf(sheet);
  const pan = { x: (to.x - from.x) / shownScale, y: (to.y - from.y) / shownScale };
  if (fitOf(graph) < 0.8) {
    zoom.zoom(Math.max(zoom.getScale(), 0.9 / fitOf(graph)), { animate: false });
    // A new Panzoom goes to its start position in a timer of its own, which must come first.
    setTimeout(() => zoom.pan(pan.x, pan.y, { animate: false }));
  }
}

function search(graph, step) {
  const wanted = graph.querySelector("input").value.trim().toLowerCase();
  const nodes = [...graph.querySelectorAll(".node")];
  const found = nodes.filter((node) => wanted !== "" && node.textContent.toLowerCase().includes(wanted));
  const matches = new Set(found);
  for (const node of nodes) node.toggleAttribute("data-found", matches.has(node));
  graph.toggleAttribute("data-searching", wanted !== "");
  const at = step && found.length > 0 ? (Number(graph.dataset.match ?? -1) + 1) % found.length : -1;
  graph.dataset.match = at;
  let words = at >= 0 ? `${at + 1} of ${found.length}` : `${found.length} found`;
  if (found.length > 0) words += ". Enter goes to the next.";
  graph.querySelector("[role=status]").textContent = wanted === "" ? "" : words;
  if (at >= 0) showNode(graph, found[at]);
}

async function openNode(graph, address) {
  let next = null;
  try {
    const response = await fetch(address);
    next = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // The browser's own error page says more than this could.
  }
  const panel = next?.getElementById("operator");
  const chosenID = next?.querySelector(".node.chosen")?.id;
  const chosen = chosenID ? document.getElementById(chosenID) : null;
  // A node that was folded away is only in the other page's graph.
  if (!panel || (chosenID && !chosen)) {
    location.href = address;
    return null;
  }
  history.replaceState(null, "", address);
  enhance(panel);
  document.getElementById("operator").replaceWith(panel);
  graph.querySelector(".node.chosen")?.classList.remove("chosen");
  chosen?.classList.add("chosen");
  return chosen;
}

let dragged = null;

document.addEventListener("pointerdown", (event) => {
  const graph = event.target.closest(".graph-window")?.closest(".graph");
  if (!graph || event.button !== 0) return;
  dragged = { zoom: zoomOf(graph), x: event.clientX, y: event.clientY, moved: false, ended: false };
  dragged.zoom.handleDown(event);
});

document.addEventListener("pointermove", (event) => {
  if (!dragged || dragged.ended) return;
  dragged.moved ||= Math.hypot(event.clientX - dragged.x, event.clientY - dragged.y) > smallestDrag;
  dragged.zoom.handleMove(event);
});

for (const name of ["pointerup", "pointercancel"]) {
  document.addEventListener(name, (event) => {
    if (!dragged) return;
    dragged.zoom.handleUp(event);
    dragged.ended = true;
    // The click that ends a drag comes before this timer.
    setTimeout(() => (dragged = null));
  });
}

// A plain wheel scrolls the page. A pinch on a touchpad arrives as a wheel with Ctrl.
document.addEventListener("wheel", (event) => {
  const graph = event.target.closest(".graph-window")?.closest(".graph");
  if (graph && (event.ctrlKey || event.metaKey)) zoomOf(graph).zoomWithWheel(event);
}, { passive: false });

document.addEventListener("click", async (event) => {
  if (dragged?.moved) {
    event.preventDefault();
    return;
  }
  const button = event.target.closest("[data-zoom]");
  if (button) {
    const zoom = zoomOf(button.closest(".graph"));
    const action = { in: zoom.zoomIn, out: zoom.zoomOut, fit: zoom.reset }[button.dataset.zoom];
    setTimeout(() => action({ animate: false, step: 0.5 }));
    return;
  }
  const link = event.target.closest("a");
  const graph = document.getElementById("operator")?.closest(".graph");
  if (!link || !graph || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const address = new URL(link.getAttribute("href"), location.href);
  const isThisPage = address.pathname === location.pathname &&
    address.searchParams.get("id") === new URLSearchParams(location.search).get("id");
  if (!isThisPage || address.hash !== "#operator") return;
  event.preventDefault();
  const chosen = await openNode(graph, address);
  if (chosen && !graph.querySelector(".graph-window").contains(link)) {
    graph.scrollIntoView({ block: "nearest" });
    showNode(graph, chosen);
  }
});

document.addEventListener("input", (event) => {
  if (event.target.matches(".graph input")) search(event.target.closest(".graph"), false);
});

document.addEventListener("keydown", (event) => {
  const graph = event.target.closest?.(".graph");
  if (!graph) return;
  if (event.target.matches("input")) {
    if (event.key === "Enter") search(graph, true);
    return;
  }
  if (!event.target.closest(".graph-window") || event.ctrlKey || event.metaKey || event.altKey) return;
  const zoom = zoomOf(graph);
  const move = (x, y) => zoom.pan((x * keyStep) / zoom.getScale(), (y * keyStep) / zoom.getScale(), { relative: true });
  const action = {
    "+": () => zoom.zoomIn({ animate: false }),
    "-": () => zoom.zoomOut({ animate: false }),
    0: () => zoom.reset({ animate: false }),
    ArrowLeft: () => move(1, 0),
    ArrowRight: () => move(-1, 0),
    ArrowUp: () => move(0, 1),
    ArrowDown: () => move(0, -1),
  }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

const chosenAtFirst = document.querySelector(".node.chosen");
if (chosenAtFirst) showNode(chosenAtFirst.closest(".graph"), chosenAtFirst);
