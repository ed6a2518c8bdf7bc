// Translating as the user types. Text enters the page only as text nodes, never as markup.

import { WARNINGS, element, post } from "./api.js";

const PAUSE_MILLISECONDS = 200;

const input = element("text");
const backdrop = element("backdrop");
const output = element("translation");
let translated = "";
let translation = "";
let counterparts = new Map();

function span(className, ...children) {
  const node = Object.assign(document.createElement("span"), { className });
  node.append(...children);
  return node;
}

// Characters from `start` to `end`, with a node for each of the ranges, which is noted in `nodes`.
function withWords(characters, start, end, ranges, nodes) {
  const parts = [];
  for (const [first, last] of ranges) {
    if (first < start || last > end) continue;
    nodes.set(first, span("word", characters.slice(first, last).join("")));
    parts.push(characters.slice(start, first).join(""), nodes.get(first));
    start = last;
  }
  return [...parts, characters.slice(start, end).join("")];
}

function warning(kinds) {
  const node = span("warning", `⚠ ${[...new Set(kinds)].map((kind) => WARNINGS[kind] ?? kind).join(" ")}`);
  return Object.assign(node, { lang: "en", dir: "ltr", role: "note" });
}

// The server counts in code points, as `Array.from` does.
function show(text, result) {
  const [source, target] = [Array.from(text), Array.from(result.text)];
  const [sourceNodes, targetNodes] = [new Map(), new Map()];
  const ranges = (side) => result.alignments.map((pair) => pair[side]).sort((a, b) => a[0] - b[0]);
  backdrop.replaceChildren(...withWords(source, 0, source.length, ranges("source"), sourceNodes), "\n");

  const [words, parts, placed] = [ranges("target"), [], new Set()];
  let done = 0;
  result.sentences.forEach(({ target: [start, end] }, index) => {
    const kinds = result.warnings.filter(({ sentence }) => sentence === index).map(({ kind }) => kind);
    if (!kinds.length) return;
    parts.push(...withWords(target, done, start, words, targetNodes));
    parts.push(span("doubtful", ...withWords(target, start, end, words, targetNodes)), warning(kinds));
    kinds.forEach((kind) => placed.add(kind));
    done = end + (target[end] === " " || target[end] === "\n");
  });
  parts.push(...withWords(target, done, target.length, words, targetNodes));
  const others = result.kinds.filter((kind) => !placed.has(kind));
  output.replaceChildren(...parts, ...(others.length ? [warning(others)] : []));

  counterparts = new Map();
  for (const pair of result.alignments) {
    const nodes = [sourceNodes.get(pair.source[0]), targetNodes.get(pair.target[0])].filter(Boolean);
    for (const node of nodes) counterparts.set(node, [...(counterparts.get(node) ?? []), ...nodes]);
  }
  [translated, translation] = [text, result.text];
  element("copy").disabled = !translation;
}

function highlight(node) {
  for (const old of document.querySelectorAll(".match")) old.classList.remove("match");
  for (const each of counterparts.get(node) ?? []) each.classList.add("match");
}

function wordAtCaret() {
  let place = 0;
  for (const node of backdrop.childNodes) {
    place += node.textContent.length;
    if (place >= input.selectionStart && counterparts.has(node)) return node;
    if (place > input.selectionStart) return null;
  }
}

export function setUpText(pair, noteDetected) {
  const nothing = { text: "", alignments: [], sentences: [], warnings: [], kinds: [] };
  let running, timer;

  async function translate() {
    running?.abort();
    const { signal } = (running = new AbortController());
    const [text, languages] = [input.value, pair()];
    try {
      let result = nothing;
      if (text.trim() && languages) {
        output.ariaBusy = "true";
        result = await (await post("page/translate", { q: text, ...languages }, signal)).json();
      }
      output.lang = languages?.target ?? "";
      noteDetected(result.detected_language ?? null);
      show(text, result);
      element("problem").textContent = "";
    } catch (error) {
      if (signal.aborted) return;
      show(text, nothing);
      element("problem").textContent = error.message;
      if (languages.source === "auto") await explain(text, signal);
    }
    output.ariaBusy = "false";
  }

  // The text may be in a language that has no model.
  async function explain(text, signal) {
    const found = await post("detect", { q: text }, signal).then((answer) => answer.json(), () => null);
    if (found) noteDetected(found[0].language);
    if (!element("missing").hidden) element("problem").textContent = "";
  }

  input.addEventListener("input", () => {
    running?.abort();
    backdrop.textContent = `${input.value}\n`;
    clearTimeout(timer);
    timer = setTimeout(translate, PAUSE_MILLISECONDS);
  });
  element("copy").addEventListener("click", async ({ target: button }) => {
    // Outside a secure context there is no clipboard to write to, but a selection can be copied.
    getSelection().selectAllChildren(output);
    await (navigator.clipboard?.writeText(translation) ?? document.execCommand("copy"));
    getSelection().removeAllRanges();
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  for (const pane of [input, output]) {
    pane.addEventListener("pointermove", ({ clientX, clientY }) =>
      highlight(document.elementsFromPoint(clientX, clientY).find((node) => counterparts.has(node))));
    pane.addEventListener("pointerleave", () => highlight(null));
  }
  input.addEventListener("keyup", () => highlight(wordAtCaret()));

  // What was typed gives way only to its own translation, and only if that can be translated back.
  function swap() {
    if (translation && translated === input.value && pair()) input.value = translation;
    translate();
  }
  return { translate, swap };
}
