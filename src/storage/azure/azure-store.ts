import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import type { BlobItem, BlobPrefix, BlockBlobClient, ContainerClient } from "@azure/storage-blob";
import type { ByteRange } from "../../domain/stored-file.js";
import { describeLocation } from "../describe-location.js";
import type {
  Download,
  ObjectStore,
  Page,
  PageRequest,
  Pinned,
  StoredObject,
  Upload,
} from "../objects/object-store.js";
import { Requests, transferTime } from "../objects/requests.js";
import { type AzureLocation, clientFor } from "./client.js";
import { failureOf } from "./errors.js";

interface ListedPage {
  segment: { blobItems: BlobItem[]; blobPrefixes?: BlobPrefix[] };
  continuationToken?: string;
}

/** A container of Blob Storage or Data Lake Storage Gen2, through the Blob API that both have. */
export class AzureStore implements ObjectStore {
  private readonly requests = new Requests((key) => this.describe(key), failureOf);

  private constructor(
    private readonly location: AzureLocation,
    private readonly container: ContainerClient,
  ) {}

  static async open(location: AzureLocation): Promise<AzureStore> {
    return new AzureStore(location, await clientFor(location));
  }

  describe(key: string): string {
    return describeLocation({ ...this.location, prefix: key });
  }

  async page({ prefix, oneLevel, token }: PageRequest): Promise<Page> {
    const { segment, continuationToken } = await this.requests.send(prefix, async (abortSignal) => {
      const options = { prefix, includeMetadata: true, abortSignal };
      const blobs = oneLevel
        ? this.container.listBlobsByHierarchy("/", options)
        : this.container.listBlobsFlat(options);
      return (await blobs.byPage({ continuationToken: token }).next()).value as ListedPage;
    });
    return {
      objects: segment.blobItems
        .filter(({ metadata }) => !marksFolder(metadata))
        .map(({ name, properties }) => ({
          key: name,
          size: properties.contentLength!,
          modifiedAt: properties.lastModified,
          etag: properties.etag,
        })),
      folders: (segment.blobPrefixes ?? []).map(({ name }) => name),
      next: continuationToken || undefined,
    };
  }

  async head(key: string): Promise<StoredObject | undefined> {
    const answer = await this.requests.sendIf(key, (abortSignal) => this.blob(key).getProperties({ abortSignal }));
    if (!answer || marksFolder(answer.metadata)) return undefined;
    const copying = answer.copyStatus === "pending";
    return { key, size: answer.contentLength!, modifiedAt: answer.lastModified!, etag: answer.etag!, copying };
  }

  async get({ key, etag }: Pinned, { start, end }: ByteRange): Promise<Download | undefined> {
    const answer = await this.requests.sendIf(key, (abortSignal) =>
      this.blob(key).download(start, end - start, { conditions: { ifMatch: etag }, maxRetryRequests: 0, abortSignal }),
    );
    return (
      answer && { etag: answer.etag!, modifiedAt: answer.lastModified!, body: answer.readableStreamBody as Readable }
    );
  }

  async put(key: string, bytes: Buffer, overwrite: boolean): Promise<string | undefined> {
    const answer = await this.requests.sendIf(
      key,
      (abortSignal) => this.blob(key).upload(bytes, bytes.length, { conditions: unlessTaken(overwrite), abortSignal }),
      transferTime,
    );
    return answer?.etag;
  }

  beginUpload(key: string): Promise<Upload> {
    const blob = this.blob(key);
    const blockIds: string[] = [];
    return Promise.resolve({
      add: async (index, bytes) => {
        const id = (blockIds[index] = btoa(randomUUID()));
        await this.requests.send(
          key,
          (abortSignal) => blob.stageBlock(id, bytes, bytes.length, { abortSignal }),
          transferTime,
        );
      },
      finish: async (overwrite) => {
        const answer = await this.requests.sendIf(
          key,
          (abortSignal) => blob.commitBlockList(blockIds, { conditions: unlessTaken(overwrite), abortSignal }),
          transferTime,
        );
        return answer?.etag;
      },
    });
  }

  /** Copy Blob takes any size. Within one account it has usually finished by the time it answers. */
  async copy({ key, etag }: Pinned, to: string, overwrite: boolean): Promise<boolean> {
    const options = { sourceConditions: { ifMatch: etag }, conditions: unlessTaken(overwrite), intervalInMs: 500 };
    const answer = await this.requests.sendIf(
      to,
      async (abortSignal) => {
        const copying = await this.blob(to).beginCopyFromURL(this.blob(key).url, { ...options, abortSignal });
        abortSignal.addEventListener("abort", () => copying.stopPolling());
        return copying.pollUntilDone();
      },
      transferTime,
    );
    return answer !== undefined;
  }

  async delete({ key, etag }: Pinned): Promise<boolean> {
    const answer = await this.requests.sendIf(key, (abortSignal) =>
      this.blob(key).delete({ conditions: { ifMatch: etag }, abortSignal }),
    );
    return answer !== undefined;
  }

  private blob(key: string): BlockBlobClient {
    return this.container.getBlockBlobClient(key);
  }
}

/** Data Lake shows each folder to the Blob API as an empty blob. */
function marksFolder(metadata: Record<string, string> | undefined): boolean {
  return Object.entries(metadata ?? {}).some(([name, value]) => /^hdi_isfolder$/i.test(name) && /^true$/i.test(value));
}

function unlessTaken(overwrite: boolean): { ifNoneMatch?: string } {
  return overwrite ? {} : { ifNoneMatch: "*" };
}
