import type { Ingestion } from "../domain/temporal-names.js";
import type { Doorbell } from "./doorbell.js";
import type { Story } from "./story.js";

/** What the phases of one ingestion share. */
export interface Run {
  ingestion: Ingestion;
  doorbell: Doorbell;
  story: Story;
}
