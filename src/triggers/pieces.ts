import type { Services } from "../client/services.js";
import type { SourceSite } from "../client/source-files.js";
import { noticePieces } from "../client/transfers/notice.js";
import { isInside } from "../domain/paths.js";
import type { StoredFile } from "../domain/stored-file.js";
import { isPropertiesFile, propertiesSuffix, transferOfPiece, transfersIn } from "../domain/transfer.js";

export interface Sorted {
  /** Properties files that should be announced again. */
  unfinished: StoredFile[];
  /** The files that belong to no transfer, and so may be manifests. */
  others: StoredFile[];
}

/** Hands the pieces among these files to their transfers. */
export async function announcePieces(services: Services, site: SourceSite, files: StoredFile[]): Promise<Sorted> {
  const transfers = transfersIn(await services.settings(), site.source.name);
  const unfinished: StoredFile[] = [];
  for (const settings of transfers) {
    const own = files.filter(({ path }) => transferOfPiece(transfers, path) === settings);
    if (own.length > 0) unfinished.push(...(await noticePieces(services, site, settings, own)));
  }

  // Where pieces land in the source itself, only its properties file shows a body for what it is.
  const paths = new Set(files.map((file) => file.path));
  const isOfTransfer = ({ path }: StoredFile): boolean =>
    transfers.some(
      ({ directory, builderDirectory }) =>
        isInside(builderDirectory, path) ||
        (directory === "" ? isPropertiesFile(path) || paths.has(path + propertiesSuffix) : isInside(directory, path)),
    );
  return { unfinished, others: files.filter((file) => !isOfTransfer(file)) };
}
