import { defineSearchAttributeKey } from "@temporalio/common";
import { setCurrentDetails, upsertSearchAttributes } from "@temporalio/workflow";
import type { State } from "../domain/delivery.js";
import { searchAttributeNames } from "../domain/temporal-names.js";
import { markdownText } from "../domain/text.js";
import type { TransferState } from "../domain/transfer.js";
import { formatCount } from "../domain/units.js";
import type { FilesInBrief } from "../domain/work.js";

const processTypeKey = defineSearchAttributeKey(searchAttributeNames.processType, "KEYWORD");
const stateKey = defineSearchAttributeKey(searchAttributeNames.state, "KEYWORD");

function fileList({ total, staged, shown }: FilesInBrief): string {
  const lines = shown.map(({ name, status }) => `- ${markdownText(name)}: ${markdownText(status)}`);
  if (total > shown.length) lines.push(`- and ${formatCount(total - shown.length)} more`);
  return [`Files staged: ${formatCount(staged)} of ${formatCount(total)}`, "", ...lines].join("\n");
}

/** What the Web UI shows of a delivery or transfer: its search attributes and current details. */
export class Story {
  files: FilesInBrief | undefined;
  private state: State | TransferState | undefined;

  constructor(private readonly processType: string) {}

  tell(state: State | TransferState, sentence = ""): void {
    if (state !== this.state) {
      upsertSearchAttributes([
        { key: processTypeKey, value: this.processType },
        { key: stateKey, value: state },
      ]);
    }
    this.state = state;
    setCurrentDetails(`**${state}**\n\n${markdownText(sentence)}\n\n${this.files ? fileList(this.files) : ""}`);
  }
}
