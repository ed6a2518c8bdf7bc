// Translating a file: upload, progress, cancelling and saving.

import { WARNINGS, element, get, post } from "./api.js";

const POLL_MILLISECONDS = 400;
const TABLE = /\.(csv|tsv|jsonl|ndjson)$/i;
const CAN_KEEP_SOURCE = /\.(csv|tsv|jsonl|ndjson|txt|srt|vtt|epub|pdf)$/i;

const picker = element("file");
const status = element("file-status");
const save = element("save");

// Only the server finds out that a file is in a language that has no model.
function explained({ message }, target) {
  const source = message.match(/^([\w-]+) is not supported$/) ?? message.match(/ as a target language from .*\(([\w-]+)\)$/);
  return source ? `There is no model for this file's language yet. To add one, run: beamlet models add ${source[1]}-${target}` : message;
}

export function setUpFiles(pair, extensions) {
  let running;

  async function translate() {
    running?.abort();
    const [file, languages] = [picker.files[0], pair()];
    if (!file) return;
    save.hidden = true;
    if (!languages) {
      status.textContent = "There is no model for these languages yet.";
      return;
    }
    const own = (running = new AbortController());
    const ticket = crypto.getRandomValues(new Uint32Array(4)).join("");
    const fields = TABLE.test(file.name) ? element("fields").value : "";
    const bilingual = CAN_KEEP_SOURCE.test(file.name) && element("bilingual").checked;
    const poll = setInterval(async () => {
      const { done } = await get(`page/progress/${ticket}`).catch(() => ({}));
      if (done) element("progress").value = done;
    }, POLL_MILLISECONDS);
    element("progress").removeAttribute("value");
    element("working").hidden = false;
    status.textContent = `Translating ${file.name}…`;
    try {
      const encoding = element("encoding").value.trim();
      const answer = await post("translate_file", { file, ...languages, fields, encoding, bilingual, ticket }, own.signal);
      const kinds = answer.headers.get("Beamlet-Warnings")?.split(", ") ?? [];
      const token = (await answer.json()).translatedFileUrl.split("/").pop();
      const doubts = kinds.map((kind) => WARNINGS[kind] ?? kind).join(" ");
      status.textContent = `${file.name} is translated.${doubts && ` In places: ${doubts}`}`;
      Object.assign(save, { href: `download_file/${token}`, hidden: false }).focus();
    } catch (error) {
      if (running !== own) return;
      status.textContent = own.signal.aborted ? "Cancelled." : explained(error, languages.target);
      if (error.needsEncoding) element("encoding-label").hidden = false;
    } finally {
      clearInterval(poll);
      if (running === own) element("working").hidden = true;
    }
  }

  function choose() {
    const name = picker.files[0]?.name ?? "";
    element("fields-label").hidden = !TABLE.test(name);
    element("bilingual-label").hidden = !CAN_KEEP_SOURCE.test(name);
    element("encoding-label").hidden = true;
    element("encoding").value = "";
    element("start").hidden = !name;
    translate();
  }

  picker.accept = extensions.join(",");
  picker.addEventListener("change", choose);
  element("file-form").addEventListener("submit", (event) => {
    event.preventDefault();
    translate();
  });
  element("cancel").addEventListener("click", () => {
    running.abort();
    element("start").focus();
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      element("drop").classList.toggle("ready", type === "dragover");
      if (type === "drop") {
        picker.files = event.dataTransfer.files;
        choose();
      }
    });
  }
}
