// Requests to the server that this page came from, and what the rest of the page shares.

export const element = (id) => document.getElementById(id);

export const WARNINGS = {
  digits: "A number differs from the original.",
  "length-limit": "This may have been cut short.",
  short: "Part of this seems to be missing.",
  untranslated: "This was not translated.",
  character: "A character came out broken.",
  loop: "The model repeated itself, and the repeats were cut.",
  term: "A term of the glossary is missing.",
  fallback: "A name, link or tag may be in the wrong place.",
  language: "The language is unclear, or is not the one chosen.",
  memory: "A similar earlier translation may have misled the model.",
  format: "Some of the file could not be translated safely, and was left.",
};

// The server's errors name its parameters, which the page has labels for.
const LABELS = new Map([["fields", "“Columns to translate”"], ["encoding", "“Encoding”"]]);

export function askForKey() {
  element("key-form").hidden = false;
  element("key").focus();
}

export async function get(path) {
  return (await answer(fetch(path))).json();
}

// The key stays in the page's memory, and is gone when the page is.
export function post(path, fields, signal) {
  const all = { ...fields, api_key: element("key").value };
  if (!fields.file) {
    const headers = { "Content-Type": "application/json" };
    return answer(fetch(path, { method: "POST", headers, body: JSON.stringify(all), signal }));
  }
  const body = new FormData();
  for (const [name, value] of Object.entries(all)) body.append(name, value);
  return answer(fetch(path, { method: "POST", body, signal }));
}

async function answer(request) {
  const response = await request.catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  if (error.includes("API key")) {
    askForKey();
    throw new Error(element("key").value ? "That is not the server's key." : "Enter the server's key first.");
  }
  const message = error.replace("Invalid request: ", "").replace(/`(\w+)`/g, (all, name) => LABELS.get(name) ?? all);
  throw Object.assign(new Error(message), { needsEncoding: error.includes("`encoding`") });
}
