import { damaged, decoding } from "./damage.js";
import { decodePages, type Entries, type LeafPages, type Stored } from "./pages.js";

const noEntries: Entries = { count: 0, definitions: [], repetitions: [], values: [] };

/** Walks the entries of one leaf, with one page decoded at a time. */
export class Cursor {
  /** The levels of the entry at which it stands. After the last they are 0, as if another row began. */
  definition = 0;
  repetition = 0;
  private readonly fileName: string;
  private readonly definitionOfValue: number;
  private readonly pages: Iterator<Entries, void>;
  private page = noEntries;
  private entry = 0;
  private value = 0;

  constructor(pages: LeafPages, rowsBefore: number) {
    this.fileName = pages.fileName;
    this.definitionOfValue = pages.leaf.definition;
    this.pages = decodePages(pages);
    this.readLevels();
    this.finishRow();
    for (let row = 0; row < rowsBefore; row++) {
      this.take();
      this.finishRow();
    }
  }

  /** Passes one entry, and gives its value if it has one. */
  take(): Stored | null {
    const value = this.definition === this.definitionOfValue ? this.page.values[this.value++] : null;
    if (value === undefined || this.page === noEntries) throw damaged(this.fileName);
    this.entry++;
    this.readLevels();
    return value;
  }

  private finishRow(): void {
    while (this.repetition > 0) this.take();
  }

  private readLevels(): void {
    if (this.entry === this.page.count) this.turnPage();
    const { definitions, repetitions } = this.page;
    this.definition = definitions.length > 0 ? definitions[this.entry]! : 0;
    this.repetition = repetitions.length > 0 ? repetitions[this.entry]! : 0;
  }

  private turnPage(): void {
    this.page = decoding(this.fileName, () => this.pages.next().value) ?? noEntries;
    this.entry = 0;
    this.value = 0;
  }
}
