"""A window that translates as you type, and never waits for the model.

python examples/desktop.py [BUNDLE]
"""

import sys
import tkinter as tk
from concurrent.futures import Future
from tkinter import ttk

from beamlet import BeamletError, Translation, Translator

PAUSE_MS = 150  # how long typing must rest before a translation starts
POLL_MS = 15


class Window(tk.Tk):
    def __init__(self, translator: Translator) -> None:
        super().__init__()
        self.title(f"Beamlet: {translator.source_language} → {translator.target_language}")
        self._translator = translator
        self._timer: str | None = None
        self._pending: Future[Translation] | None = None
        self.source, self.target = self._pane(column=0), self._pane(column=1)
        self.target.configure(state="disabled", background="#f3f5f7")
        self.status = ttk.Label(self, text="Type on the left.", padding=(8, 0, 8, 8))
        self.status.grid(row=1, columnspan=2, sticky="ew")
        self.rowconfigure(0, weight=1)
        self.source.bind("<<Modified>>", self._on_edit)
        self.source.focus_set()

    def _pane(self, column: int) -> tk.Text:
        pane = tk.Text(self, width=38, height=9, wrap="word", font="TkTextFont", padx=8, pady=8)
        pane.grid(row=0, column=column, sticky="nsew", padx=8, pady=8)
        self.columnconfigure(column, weight=1)
        return pane

    def _on_edit(self, event: tk.Event) -> None:
        if not self.source.edit_modified():  # clearing the flag fires this event too
            return
        self.source.edit_modified(False)
        if self._timer:
            self.after_cancel(self._timer)
        if self._pending:
            self._pending.cancel()
        self._timer = self.after(PAUSE_MS, self._start)

    def _start(self) -> None:
        self._pending = self._translator.submit(self.source.get("1.0", "end-1c"))
        self._poll(self._pending)

    def _poll(self, future: Future[Translation]) -> None:
        """Only Tk's own thread may touch a widget, so it asks rather than being called back."""
        if not future.done():
            self._timer = self.after(POLL_MS, self._poll, future)
            return
        try:
            self._show(future.result())
        except BeamletError as error:
            self.status.configure(text=str(error))

    def _show(self, result: Translation) -> None:
        self.target.configure(state="normal")
        self.target.replace("1.0", "end", result.text)
        self.target.configure(state="disabled")
        warnings = "; ".join(warning.message for warning in result.warnings)
        self.status.configure(text=f"Check this: {warnings}" if warnings else "Translated offline.")


if __name__ == "__main__":
    try:
        with Translator(*sys.argv[1:2]) as translator:
            Window(translator).mainloop()
    except BeamletError as error:
        sys.exit(str(error))
