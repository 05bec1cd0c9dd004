// Makes a textarea fit for Python.

const INDENT = "    ";

/** Code without the indentation and the blank lines that its place in the HTML gave it. */
export function dedent(code: string): string {
  const lines = code
    .replace(/^\s*\n/, "")
    .trimEnd()
    .split("\n");
  const margins = lines.filter((line) => line.trim()).map((line) => line.search(/\S/));
  const margin = margins.reduce((least, next) => Math.min(least, next), margins[0]);
  return lines.map((line) => line.slice(margin)).join("\n");
}

/** Tab indents, except after Escape, so that the keyboard can leave. */
export function handleKeys(editor: HTMLTextAreaElement, run: () => void): void {
  let isLeaving = true;
  editor.addEventListener("blur", () => (isLeaving = true));
  editor.addEventListener("pointerdown", () => (isLeaving = false));
  editor.addEventListener("keydown", (event) => {
    const { key, shiftKey, ctrlKey, metaKey, isComposing } = event;
    if (key !== "Tab" && key !== "Shift") isLeaving = key === "Escape";
    if (isComposing || !(key === "Enter" || (key === "Tab" && !isLeaving))) return;
    event.preventDefault();
    if (key === "Tab") indent(editor, shiftKey);
    else if (shiftKey || ctrlKey || metaKey) run();
    else breakLine(editor);
  });
}

function lineStart({ value, selectionStart }: HTMLTextAreaElement): number {
  return value.slice(0, selectionStart).lastIndexOf("\n") + 1;
}

/** Unlike setting the value, this can be undone. */
function type(text: string): void {
  document.execCommand("insertText", false, text);
}

function breakLine(editor: HTMLTextAreaElement): void {
  const line = editor.value.slice(lineStart(editor), editor.selectionStart);
  type(`\n${/^\s*/.exec(line)?.[0]}${line.trimEnd().endsWith(":") ? INDENT : ""}`);
}

function indent(editor: HTMLTextAreaElement, isOutward: boolean): void {
  const isCaret = editor.selectionStart === editor.selectionEnd;
  if (isCaret && !isOutward) {
    type(INDENT);
    return;
  }
  const [start, end] = [lineStart(editor), editor.selectionEnd];
  const old = editor.value.slice(start, end);
  const lines = isOutward ? old.replace(/^ {1,4}/gm, "") : old.replace(/^(?=.)/gm, INDENT);
  if (lines === old) return;
  editor.setSelectionRange(start, end);
  type(lines);
  if (!isCaret) editor.setSelectionRange(start, start + lines.length);
}
