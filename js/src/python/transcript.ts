// What one run has printed and drawn, checked and held within its limits.

import type { Printed, Stream } from "./messages.js";
import type { RunOptions } from "./options.js";
import type { Picture } from "./results.js";

const MAX_PICTURES = 1000;
const MAX_PICTURE_CHARACTERS = 2 ** 26;
const IMAGE_URL = /^data:image\/(png|svg\+xml);base64,/;

export interface Readers {
  onText(stream: Stream, text: string): void;
  onPicture(picture: Picture): void;
  onOverflow(reason: string): void;
}

export class Transcript {
  output = "";
  readonly pictures = new Map<string, Picture>();
  #printed = 0;
  #drawn = 0;
  #isFull = false;

  constructor(
    private readonly options: Required<RunOptions>,
    private readonly maxLength: number,
    private readonly readers: Readers,
  ) {}

  add(item: Printed): void {
    if (this.#isFull || typeof item !== "object") return;
    if ("picture" in item) this.#draw(item.picture ?? {});
    else if (typeof item.text === "string") {
      this.#print(item.stream === "stderr" ? "stderr" : "stdout", item.text);
    }
  }

  #print(stream: Stream, whole: string): void {
    const { captureOutput, captureStdout, captureStderr, streamOutput } = this.options;
    const text = whole.slice(0, this.maxLength - this.#printed);
    this.#printed += text.length;
    if (captureOutput && (stream === "stdout" ? captureStdout : captureStderr)) this.output += text;
    if (streamOutput && text) this.readers.onText(stream, text);
    if (text !== whole) {
      this.#overflow(`printed more than ${this.maxLength} characters (maxOutputLength)`);
    }
  }

  #draw({ id, url, text }: Picture): void {
    if (![id, url, text].every((part) => typeof part === "string") || !IMAGE_URL.test(url)) return;
    const picture = { id: id.slice(0, 100), url, text: text.slice(0, 1000) };
    const old = this.pictures.get(picture.id);
    this.#drawn += url.length - (old?.url.length ?? 0);
    if (!old && this.pictures.size === MAX_PICTURES) {
      this.#overflow(`drew more than ${MAX_PICTURES} pictures`);
    } else if (this.#drawn > MAX_PICTURE_CHARACTERS) {
      this.#overflow(`drew more than ${MAX_PICTURE_CHARACTERS >> 20} MB of pictures`);
    } else {
      this.pictures.set(picture.id, picture);
      if (this.options.streamOutput) this.readers.onPicture(picture);
    }
  }

  #overflow(what: string): void {
    this.#isFull = true;
    this.readers.onOverflow(`the program ${what}`);
  }
}
