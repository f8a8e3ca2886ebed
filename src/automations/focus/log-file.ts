import { encodingByMark } from "../../protocol/byte-order-mark.ts";
import type { Workbench } from "./workbench.ts";

const mostBytes = 256 * 1024;
/** The bytes before the place that has been read up to. If they are no longer there, it is another file. */
const anchorBytes = 256;

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

type Part = { size: number; encoding: string; bytes: Buffer };

/** Follows a file in the sandbox from its present end, through rotation and truncation. */
export class LogFile {
  isMissing = false;
  readonly #bench: Workbench;
  readonly #path: string;
  #offset: number | undefined;
  #anchor: Buffer = Buffer.alloc(0);
  #decoder = new TextDecoder();

  constructor(bench: Workbench, path: string) {
    this.#bench = bench;
    this.#path = path;
  }

  /** What has been written since the last call. If a call is cut off, the next one loses nothing. */
  async read(): Promise<string> {
    const from = Math.max(0, (this.#offset ?? 0) - this.#anchor.length);
    const part = await this.#part(this.#path, from);
    this.isMissing = !part;
    if (!part) {
      this.#offset ??= 0;
      return "";
    }
    if (this.#offset === undefined) {
      await this.#jumpTo(part.size - anchorBytes);
      return "";
    }
    if (this.#follows(part)) {
      if (part.size - from <= 2 * mostBytes) return this.#advance(part, from, this.#anchor.length);
      const first = new TextDecoder(part.encoding).decode(part.bytes.subarray(this.#anchor.length));
      return `${first}\n[… part of a flood is left out …]\n${await this.#jumpTo(part.size - mostBytes)}`;
    }
    // The last lines before a rotation are where logrotate puts them.
    const rotated = await this.#part(`${this.#path}.1`, from);
    const last = rotated && this.#follows(rotated) ? rotated.bytes.subarray(this.#anchor.length) : undefined;
    return `${new TextDecoder(rotated?.encoding).decode(last)}\n${await this.#jumpTo(0)}`;
  }

  #follows({ bytes }: Part): boolean {
    return this.#anchor.equals(bytes.subarray(0, this.#anchor.length));
  }

  async #jumpTo(place: number): Promise<string> {
    // UTF-16 has two bytes to a unit.
    const from = Math.max(0, place - (place % 2));
    const part = (await this.#part(this.#path, from)) ?? { size: 0, encoding: "utf-8", bytes: Buffer.alloc(0) };
    this.#decoder = new TextDecoder(part.encoding);
    return this.#advance(part, from, 0);
  }

  #advance({ bytes, encoding }: Part, from: number, knownBytes: number): string {
    if (encoding !== this.#decoder.encoding) this.#decoder = new TextDecoder(encoding);
    this.#offset = from + bytes.length;
    this.#anchor = Buffer.from(bytes.subarray(-anchorBytes));
    return this.#decoder.decode(bytes.subarray(knownBytes), { stream: true });
  }

  /** Base64 carries any bytes through either engine's shell. */
  async #part(path: string, from: number): Promise<Part | undefined> {
    const file = quote(path.startsWith("/") ? path : `./${path}`);
    // The built-in engine has no dd, nor any other way to seek.
    const script = `file=${file}; [ -f "$file" ] && size=$(wc -c < "$file") || exit 0
      count=$(( size - ${from} > ${mostBytes} ? ${mostBytes} : size - ${from} ))
      echo $size; echo :; head -c 2 "$file" | base64; echo :
      if [ $count -le 0 ]; then :
      elif command -v dd > /dev/null; then
        dd if="$file" iflag=skip_bytes,count_bytes skip=${from} count=$count 2> /dev/null | base64
      else head -c $(( ${from} + count )) "$file" | tail -c $count | base64
      fi
      echo :`;
    let printed = "";
    await this.#bench.run(script, (text) => {
      printed += text;
    });
    const [, size, mark = "", bytes = ""] = /^ *(\d+)\n:\n([^:]*):\n([^:]*):\n/m.exec(printed) ?? [];
    if (!size) return undefined;
    const encoding = encodingByMark(Buffer.from(mark, "base64")) ?? "utf-8";
    return { size: Number(size), encoding, bytes: Buffer.from(bytes, "base64") };
  }
}
