// This updates a page that is still changing, and keeps the reader's place in it.
// It uses enhance from historyd.js, and Idiomorph to change only the elements that differ.
"use strict";

const fetchTimeout = 30_000;
// A page that is slow to build is asked for less often: the wait is at least this many times what it took.
const restFactor = 4;
const longestRest = 30_000;

const page = document.getElementById("page");
const sign = document.getElementById("live-sign");
const updateNow = sign.querySelector("button");
let shownHTML = null;

// An empty text hides the sign.
function showSign(text) {
  const words = sign.querySelector("span");
  // Screen readers would read the same words out again.
  if (words.textContent !== text) words.textContent = text;
}

function reasonToPause() {
  if (!getSelection().isCollapsed) return "Updates are paused while text is selected.";
  if (CSS.supports("selector(:open)") && page.querySelector("select:open, input:open")) {
    return "Updates are paused while a menu is open.";
  }
  return "";
}

// With ids, a row stays the same element as others come and go. It is known by its first link, or else by its name.
function identifyRows(root) {
  for (const listing of root.querySelectorAll(".listing")) {
    const counts = new Map();
    for (const row of listing.querySelectorAll("tbody tr")) {
      const nameCell = row.querySelector(".main, .wide, .key") ?? row.cells[0];
      const key = row.querySelector("a")?.getAttribute("href") ?? nameCell.textContent;
      counts.set(key, (counts.get(key) ?? 0) + 1);
      row.id = `${listing.id}:${counts.get(key)}:${key}`;
    }
  }
}

function isOnScreen(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > 0 && box.top < innerHeight && element.checkVisibility?.() !== false;
}

function distanceFromMiddle(element) {
  const box = element.getBoundingClientRect();
  const middle = innerHeight / 2;
  return Math.max(0, box.top - middle, middle - box.bottom);
}

// These are what the reader may be looking at, the likeliest first.
function elementsBeingRead() {
  const elements = [":is(input, select):focus", "tbody tr:hover", ":focus-visible:not(.scroll)"]
    .map((selector) => page.querySelector(selector))
    .filter((element) => element && isOnScreen(element));
  // A reader at the very top is watching for what is new.
  if (scrollY === 0) return elements;
  const blocks = [...page.querySelectorAll("tbody tr, h2, p, pre, li, .facts, .chart, .graph")].filter(isOnScreen);
  blocks.sort((a, b) => distanceFromMiddle(a) - distanceFromMiddle(b));
  return [...elements, ...blocks];
}

function movesToNextPage(element, next) {
  const row = element?.closest("tbody tr[id]");
  if (!row || next.getElementById(row.id)) return false;
  const listing = next.getElementById(row.closest(".listing").id);
  return Boolean(listing?.querySelector("[data-page=next]"));
}

function isBeingEdited(node) {
  if (node instanceof HTMLInputElement && node.type !== "hidden") {
    return node === document.activeElement || node.value !== node.defaultValue;
  }
  if (node instanceof HTMLSelectElement) {
    return node === document.activeElement || !node.selectedOptions[0]?.defaultSelected;
  }
  return false;
}

const keepReadersChanges = {
  beforeNodeMorphed: (node) => !isBeingEdited(node),
  // The server sets none of these, so they are the reader's: what is unfolded, and a graph's zoom and search.
  beforeAttributeUpdated: (name) => !["open", "style", "data-found", "data-searching", "data-match"].includes(name),
  // A table that has become short has no filters, but the reader may be typing in them.
  beforeNodeRemoved: (node) => !(node instanceof HTMLFormElement && node.contains(document.activeElement)),
};

function morphKeepingStill(next, elements) {
  const places = elements.map((element) => ({ element, top: element.getBoundingClientRect().top }));
  document.title = next.title;
  Idiomorph.morph(page, next.getElementById("page"), { callbacks: keepReadersChanges });
  const place = places.find(({ element }) => element.isConnected);
  if (place) scrollBy(0, place.element.getBoundingClientRect().top - place.top);
}

function parsePage(html) {
  const next = new DOMParser().parseFromString(html, "text/html");
  enhance(next);
  identifyRows(next);
  return next;
}

// The result is null if the server cannot be reached.
async function fetchPage() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(fetchTimeout) });
    return { status: response.status, html: await response.text() };
  } catch {
    return null;
  }
}

// The result is the sign's text: why the page was not updated, or "".
async function update() {
  const response = await fetchPage();
  updateNow.hidden = true;
  if (!response) return "Not updating: historyd cannot be reached. Trying again.";
  const pause = reasonToPause();
  if (pause || response.html === shownHTML) return pause;

  const next = parsePage(response.html);
  // An error page does not take the place of one that is being read.
  const wanted = response.status === 200 || page.hasAttribute("data-waiting");
  if (!wanted || !next.getElementById("page")) {
    return `Not updating: the server did not send this page (status ${response.status}). Trying again.`;
  }
  const elements = elementsBeingRead();
  if (movesToNextPage(elements[0], next)) {
    updateNow.hidden = false;
    return "Updates are paused, to keep this row on the page.";
  }
  morphKeepingStill(next, elements);
  shownHTML = response.html;
  return "";
}

async function keepUpdating() {
  let took = 0;
  while (Number(page.dataset.refresh) > 0) {
    const wait = Math.max(1000 * page.dataset.refresh, Math.min(restFactor * took, longestRest));
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (document.hidden) continue;
    const began = performance.now();
    showSign(await update());
    took = performance.now() - began;
  }
}

updateNow.addEventListener("click", () => location.reload());
identifyRows(page);
keepUpdating();
