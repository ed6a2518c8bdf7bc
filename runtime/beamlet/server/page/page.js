// The choice of languages, which the text and the file both follow.

import { askForKey, element, get } from "./api.js";
import { setUpFiles } from "./file.js";
import { setUpText } from "./text.js";

const source = element("source");
const target = element("target");
const names = new Map();
let installed = [];
let detected = null;

function fill(select, first, chosen) {
  const options = (codes) => codes.map((code) => new Option(names.get(code), code)).sort((a, b) => a.text.localeCompare(b.text));
  const own = installed.map(({ code }) => code);
  const others = Object.assign(document.createElement("optgroup"), { label: "Not installed yet" });
  others.append(...options([...names.keys()].filter((code) => !own.includes(code))));
  select.replaceChildren(...first, ...options(own), others);
  select.value = chosen;
}

async function loadLanguages() {
  const [known, listed] = await Promise.all([get("page/languages"), get("languages")]);
  if (JSON.stringify(listed) === JSON.stringify(installed)) return;
  installed = listed;
  for (const { code, name } of [...known, ...installed]) names.set(code, name);
  const reached = installed.flatMap(({ code, targets }) => targets.filter((other) => other !== code));
  const wanted = navigator.languages.map((code) => code.split("-")[0]).find((code) => reached.includes(code));
  fill(source, [new Option("Detect the language", "auto")], source.value || "auto");
  fill(target, [], target.value || wanted || reached[0]);
}

// The languages to translate between, or null while no model is installed for them.
function pair() {
  const from = source.value === "auto" ? detected : source.value;
  const sources = installed.filter(({ code }) => !from || code === from);
  const hasModel = from === target.value || sources.some(({ targets }) => targets.includes(target.value));
  element("missing").hidden = hasModel;
  element("command").textContent = `beamlet models add ${from || "en"}-${target.value}`;
  element("swap").disabled = !names.has(from);
  return hasModel || (source.value === "auto" && installed.some(({ code }) => code === target.value))
    ? { source: source.value, target: target.value }
    : null;
}

function noteDetected(code) {
  detected = code;
  element("detected").textContent = code && source.value === "auto" ? `(${names.get(code) ?? code})` : "";
  pair();
}

const settings = await get("frontend/settings");
await loadLanguages();
const text = setUpText(pair, noteDetected);
setUpFiles(pair, settings.supportedFilesFormat);
if (settings.keyRequired) askForKey();

for (const select of [source, target]) select.addEventListener("change", text.translate);
element("swap").addEventListener("click", () => {
  [source.value, target.value] = [target.value, source.value === "auto" ? detected : source.value];
  text.swap();
});
element("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  element("key-form").hidden = true;
  element("text").focus();
  text.translate();
});
// A model may have been added in a terminal meanwhile.
window.addEventListener("focus", () => {
  if (!element("missing").hidden) loadLanguages().then(text.translate);
});
text.translate();
