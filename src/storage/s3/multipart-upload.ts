import type { CompletedPart, CreateMultipartUploadRequest, S3, UploadPartCopyRequest } from "@aws-sdk/client-s3";
import type { Upload } from "../objects/object-store.js";
import { type Requests, transferTime } from "../objects/requests.js";
import { unlessTaken } from "./client.js";

interface Target {
  Bucket: string;
  Key: string;
}

export class MultipartUpload implements Upload {
  private readonly parts: CompletedPart[] = [];

  private constructor(
    private readonly client: S3,
    private readonly requests: Requests,
    private readonly upload: Target & { UploadId: string | undefined },
  ) {}

  static async begin(
    client: S3,
    requests: Requests,
    input: CreateMultipartUploadRequest & Target,
  ): Promise<MultipartUpload> {
    const { Bucket, Key } = input;
    const { UploadId } = await requests.send(Key, (abortSignal) =>
      client.createMultipartUpload(input, { abortSignal }),
    );
    return new MultipartUpload(client, requests, { Bucket, Key, UploadId });
  }

  async add(index: number, bytes: Buffer): Promise<void> {
    const input = { ...this.upload, PartNumber: index + 1, Body: bytes };
    const { ETag } = await this.requests.send(
      input.Key,
      (abortSignal) => this.client.uploadPart(input, { abortSignal }),
      transferTime,
    );
    this.parts[index] = { PartNumber: input.PartNumber, ETag };
  }

  /** Adds a range of another object as the next part, unless that object has changed. */
  async addCopy(
    origin: Pick<UploadPartCopyRequest, "CopySource" | "CopySourceIfMatch" | "CopySourceRange">,
  ): Promise<boolean> {
    const input = { ...this.upload, ...origin, PartNumber: this.parts.length + 1 };
    const answer = await this.requests.sendIf(
      input.Key,
      (abortSignal) => this.client.uploadPartCopy(input, { abortSignal }),
      transferTime,
    );
    if (answer) this.parts.push({ PartNumber: input.PartNumber, ETag: answer.CopyPartResult?.ETag });
    return answer !== undefined;
  }

  async finish(overwrite: boolean): Promise<string | undefined> {
    const input = { ...this.upload, ...unlessTaken(overwrite), MultipartUpload: { Parts: this.parts } };
    const answer = await this.requests.sendIf(
      input.Key,
      (abortSignal) => this.client.completeMultipartUpload(input, { abortSignal }),
      transferTime,
    );
    return answer?.ETag;
  }

  async abandon(): Promise<void> {
    await this.requests
      .send(this.upload.Key, (abortSignal) => this.client.abortMultipartUpload(this.upload, { abortSignal }))
      .catch(() => {});
  }
}
