// Pages work without this. It adds the reader's time zone, copy buttons, and a key for the search box.
"use strict";

const two = (n) => String(n).padStart(2, "0");

function timeText(when, shows) {
  const date = `${when.getFullYear()}-${two(when.getMonth() + 1)}-${two(when.getDate())}`;
  const minutes = `${two(when.getHours())}:${two(when.getMinutes())}`;
  const seconds = `${minutes}:${two(when.getSeconds())}`;
  const millis = `${seconds}.${String(when.getMilliseconds()).padStart(3, "0")}`;
  return { date, day: `${date.slice(5)} ${minutes}`, minutes, seconds, millis, full: `${date} ${seconds}` }[shows];
}

function enhance(root) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  for (const time of root.querySelectorAll("time")) {
    time.title = `${zone} (${time.textContent})`;
    time.textContent = timeText(new Date(time.dateTime), "full");
  }
  for (const tick of root.querySelectorAll("[data-time]")) {
    tick.textContent = timeText(new Date(Number(tick.dataset.time)), tick.dataset.shows);
  }
  for (const label of root.querySelectorAll("[data-zone]")) label.textContent = zone;
  for (const control of root.querySelectorAll("button.copy, .graph-controls")) control.hidden = false;
}

async function copy(button) {
  const text = button.parentElement.querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS and on loopback.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", (event) => {
  if (event.target.matches("button.copy")) copy(event.target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    document.querySelector("[role=search] input").focus();
  }
});

enhance(document);
document.querySelector(".context [aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
