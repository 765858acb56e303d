import type { Readable } from "node:stream";
import type { HeadObjectOutput, S3 } from "@aws-sdk/client-s3";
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
import { rangesOf } from "../ranges.js";
import { clientFor, type S3Location, unlessTaken } from "./client.js";
import { failureOf } from "./errors.js";
import { MultipartUpload } from "./multipart-upload.js";

export class S3Store implements ObjectStore {
  private readonly client: S3;
  private readonly requests = new Requests((key) => this.describe(key), failureOf);
  private bucketSeen = false;

  /** @param largestCopy The bytes that one request copies. S3 allows 5 GB; less keeps well within the deadline. */
  constructor(
    private readonly location: S3Location,
    private readonly largestCopy = 1024 ** 3,
  ) {
    this.client = clientFor(location);
  }

  describe(key: string): string {
    return describeLocation({ ...this.location, prefix: key });
  }

  async page({ prefix, oneLevel, token }: PageRequest): Promise<Page> {
    const input = {
      Bucket: this.location.bucket,
      Prefix: prefix,
      Delimiter: oneLevel ? "/" : undefined,
      ContinuationToken: token,
      // XML cannot carry every character that a key can.
      EncodingType: "url" as const,
    };
    const answer = await this.requests.send(prefix, (abortSignal) => this.client.listObjectsV2(input, { abortSignal }));
    this.bucketSeen = true;
    const decode = (key: string): string => (answer.EncodingType ? decodeURIComponent(key.replaceAll("+", " ")) : key);
    return {
      objects: (answer.Contents ?? []).map(({ Key, Size, LastModified, ETag }) => ({
        key: decode(Key!),
        size: Size!,
        modifiedAt: LastModified!,
        etag: ETag!,
      })),
      folders: (answer.CommonPrefixes ?? []).map(({ Prefix }) => decode(Prefix!)),
      next: answer.NextContinuationToken,
    };
  }

  async head(key: string): Promise<StoredObject | undefined> {
    const answer = await this.headers(key);
    // A HEAD answers the same for a missing bucket as for a missing key. A listing tells them apart.
    if (!answer && !this.bucketSeen) await this.page({ prefix: key, oneLevel: true, token: undefined });
    return answer && { key, size: answer.ContentLength!, modifiedAt: answer.LastModified!, etag: answer.ETag! };
  }

  async get({ key, etag }: Pinned, range: ByteRange): Promise<Download | undefined> {
    const input = { ...this.address(key), IfMatch: etag, Range: rangeHeader(range) };
    const answer = await this.requests.sendIf(key, (abortSignal) => this.client.getObject(input, { abortSignal }));
    return answer && { etag: answer.ETag!, modifiedAt: answer.LastModified!, body: answer.Body as Readable };
  }

  async put(key: string, bytes: Buffer, overwrite: boolean): Promise<string | undefined> {
    const input = { ...this.address(key), ...unlessTaken(overwrite), Body: bytes };
    const answer = await this.requests.sendIf(
      key,
      (abortSignal) => this.client.putObject(input, { abortSignal }),
      transferTime,
    );
    return answer?.ETag;
  }

  beginUpload(key: string): Promise<Upload> {
    return MultipartUpload.begin(this.client, this.requests, this.address(key));
  }

  async copy(object: Pinned, to: string, overwrite: boolean): Promise<boolean> {
    if (object.size > this.largestCopy) return this.copyInParts(object, to, overwrite);
    const input = { ...this.address(to), ...this.origin(object), ...unlessTaken(overwrite) };
    const answer = await this.requests.sendIf(
      to,
      (abortSignal) => this.client.copyObject(input, { abortSignal }),
      transferTime,
    );
    return answer !== undefined;
  }

  async delete({ key, etag }: Pinned): Promise<boolean> {
    const input = { ...this.address(key), IfMatch: etag };
    const answer = await this.requests.sendIf(key, (abortSignal) => this.client.deleteObject(input, { abortSignal }));
    return answer !== undefined;
  }

  close(): void {
    this.client.destroy();
  }

  private async copyInParts(object: Pinned, to: string, overwrite: boolean): Promise<boolean> {
    const { ContentType, Metadata } = (await this.headers(object.key)) ?? {};
    const input = { ...this.address(to), ContentType, Metadata };
    const upload = await MultipartUpload.begin(this.client, this.requests, input);
    let etag: string | undefined;
    try {
      for (const range of rangesOf({ start: 0, end: object.size }, this.largestCopy)) {
        if (!(await upload.addCopy({ ...this.origin(object), CopySourceRange: rangeHeader(range) }))) return false;
      }
      etag = await upload.finish(overwrite);
      return etag !== undefined;
    } finally {
      if (etag === undefined) await upload.abandon();
    }
  }

  private headers(key: string): Promise<HeadObjectOutput | undefined> {
    return this.requests.sendIf(key, (abortSignal) => this.client.headObject(this.address(key), { abortSignal }));
  }

  private address(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.location.bucket, Key: key };
  }

  private origin({ key, etag }: Pinned): { CopySource: string; CopySourceIfMatch: string } {
    const CopySource = [this.location.bucket, ...key.split("/")].map(encodeURIComponent).join("/");
    return { CopySource, CopySourceIfMatch: etag };
  }
}

function rangeHeader({ start, end }: ByteRange): string {
  return `bytes=${start}-${end - 1}`;
}
