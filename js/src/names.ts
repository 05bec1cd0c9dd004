// Converts between PyTorch's spelling of names and JavaScript's.

/** `log_softmax` is `logSoftmax`; the mark of an in-place operation stays: `masked_fill_` is `maskedFill_`. */
export function camelCase(name: string): string {
  return name.replace(/(?<=.)_([a-zA-Z0-9])/g, (_, letter: string) => letter.toUpperCase());
}

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
