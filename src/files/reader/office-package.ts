import { posix } from "node:path";
import { crc32 } from "node:zlib";
import { type Entry, openPromise, type ZipFile } from "yauzl";
import { limits } from "../../protocol/limits.ts";
import type { ReaderJob } from "../reading.ts";
import { damaged, encrypted, requireModestGrowth, Unreadable } from "./unreadable.ts";
import { reasons } from "./unsupported.ts";
import { type Element, visitElements } from "./xml.ts";

/** `type` is the last word of the relation's address, such as `styles`. `target` is a part's path, or a link. */
export type Relation = { id: string; type: string; target: string };

/** A zip of XML parts, as Word and Excel write. Nothing in it is unpacked to the disk, or held whole. */
export class OfficePackage {
  readonly #zip: ZipFile;
  readonly #entries: Map<string, Entry>;
  readonly #size: number;
  #unpacked = 0;

  private constructor(zip: ZipFile, entries: Map<string, Entry>, size: number) {
    this.#zip = zip;
    this.#entries = entries;
    this.#size = size;
  }

  static async open({ original, size }: ReaderJob): Promise<OfficePackage> {
    // yauzl fails a stream at the first byte past its declared size, so the declared sizes are a true bound.
    const zip = await openPromise(original, { autoClose: false, validateEntrySizes: true });
    if (zip.entryCount > limits.attachment.unpacked.parts) throw new Unreadable(reasons.archive);
    const entries = new Map<string, Entry>();
    let declared = 0;
    for await (const entry of zip.eachEntry()) {
      entries.set(entry.fileName.toLowerCase(), entry);
      declared += entry.uncompressedSize;
    }
    requireModestGrowth(size, declared);
    return new OfficePackage(zip, entries, size);
  }

  /** Visits the outermost elements with these names. An undefined part has none. */
  async visit(part: string | undefined, names: string[], visit: (element: Element) => void): Promise<void> {
    if (part !== undefined) await visitElements(this.#text(part), names, visit);
  }

  async elements(part: string | undefined, ...names: string[]): Promise<Element[]> {
    const found: Element[] = [];
    await this.visit(part, names, (element) => found.push(element));
    return found;
  }

  /** The parts that are there, and the links, which a part refers to. The package's own are those of "". */
  async relationsOf(part: string): Promise<Relation[]> {
    const folder = posix.dirname(part);
    const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`);
    if (!this.#entries.has(list.toLowerCase())) return [];
    return (await this.elements(list, "Relationship")).flatMap(({ attributes }) => {
      const { Id: id = "", Type = "", Target = "" } = attributes;
      const type = posix.basename(Type);
      const target = type === "hyperlink" ? Target : posix.resolve("/", folder, Target).slice(1);
      return type === "hyperlink" || this.#entries.has(target.toLowerCase()) ? [{ id, type, target }] : [];
    });
  }

  async *#text(part: string): AsyncGenerator<string> {
    const entry = this.#entries.get(part.toLowerCase());
    if (!entry) throw damaged();
    if (entry.isEncrypted()) throw encrypted();
    // Counted again, since one part can be named by many sheets.
    this.#unpacked += entry.uncompressedSize;
    requireModestGrowth(this.#size, this.#unpacked);

    let decoder: InstanceType<typeof TextDecoder> | undefined;
    let checksum = 0;
    for await (const chunk of await this.#zip.openReadStreamPromise(entry)) {
      decoder ??= new TextDecoder(chunk[0] === 0xff ? "utf-16le" : "utf-8");
      checksum = crc32(chunk, checksum);
      yield decoder.decode(chunk, { stream: true });
    }
    if (checksum !== entry.crc32) throw damaged();
  }
}

export function partOf(relations: Relation[], type: string): string | undefined {
  return relations.find((relation) => relation.type === type)?.target;
}
