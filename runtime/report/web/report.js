"use strict";

const find = (selector) => document.querySelector(selector);
const main = find("main");
const dialog = find("dialog");
const sample = find("#sample");
const live = main.dataset.version !== "";

/** Fetches markup that the server's templates have escaped, or null when nothing has changed. */
async function load(path) {
  const response = await fetch(path);
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return response.status === 204 ? null : new DOMParser().parseFromString(text, "text/html");
}

/** The task and arm in the dialog. */
let cell;
let trialRequests = 0;

async function trialNodes(key) {
  if (live) return (await load("trial/" + key.join("/"))).body.childNodes;
  const held = document.getElementById("trial-" + key.join("-"));
  return held ? [held.content.cloneNode(true)] : ['This file had no room for this trial. Run "harness view" to open it.'];
}

async function showTrial() {
  const request = ++trialRequests;
  find("#trial").replaceChildren();
  const nodes = await trialNodes([cell.task, cell.arm, sample.value]).catch((error) => ["Cannot load this trial: " + error.message]);
  if (request === trialRequests) find("#trial").replaceChildren(...nodes);
}

function openCell(button) {
  cell = { ...button.dataset };
  const arm = find("#grid").rows[0].cells[button.parentElement.cellIndex];
  find("#trial-name").textContent = button.closest("tr").querySelector("bdi").textContent + " · " + arm.textContent;
  sample.replaceChildren();
  for (const entry of cell.samples.split(" ")) {
    sample.add(new Option(entry.slice(0, -1) + " " + entry.slice(-1), entry.slice(0, -1)));
  }
  dialog.showModal();
  showTrial();
}

/** Edits a node in place to match another, so that focus, scrolling and open sections survive. */
function morph(node, fresh) {
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const old = [...node.childNodes];
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, i) => (old[i] ? morph(old[i], child) : node.append(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
}

let page = 1;
let pageRequests = 0;
let timer;

/** Shows the chosen page of tasks, unless the server is still at the version seen. */
async function refresh(seen = "") {
  clearTimeout(timer);
  const request = ++pageRequests;
  const started = performance.now();
  const answer = await load("?" + new URLSearchParams({ page, filter: find("#filter").value, seen })).catch((error) => error);
  if (request !== pageRequests) return;
  const failed = answer instanceof Error;
  find("#trouble").textContent = failed ? "This page is not updating: " + answer.message : "";
  if (answer && !failed) {
    morph(main, answer.querySelector("main"));
    page = Number(find("nav").dataset.page);
  }
  // A large experiment is read less often, so that watching it does not slow it.
  timer = setTimeout(refresh, Math.max(1000, 10 * (performance.now() - started)), failed ? "" : main.dataset.version);
}

main.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.samples) openCell(button);
  if (button?.dataset.turn && button.ariaDisabled !== "true") {
    page += Number(button.dataset.turn);
    refresh();
  }
});
main.addEventListener("input", () => {
  page = 1;
  refresh();
});
sample.addEventListener("change", showTrial);
find("#close").addEventListener("click", () => dialog.close());
if (live) refresh(main.dataset.version);
