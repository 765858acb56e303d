import { S3ServiceException } from "@aws-sdk/client-s3";
import { codeOf } from "../failures.js";
import { type Failure, failureOfStatus } from "../objects/requests.js";

/** Another try can help with these, whatever their status says. */
const passing = ["RequestTimeout", "ExpiredToken", "ConditionalRequestConflict", "OperationAborted", "NoSuchUpload"];

export function failureOf(error: unknown): Failure {
  const name = error instanceof Error ? error.name : "Error";
  if (name === "CredentialsProviderError") return { kind: "denied", reason: "no AWS credentials were found" };
  if (name === "NoSuchBucket") return { kind: "outage", reason: "there is no such bucket" };
  const status = (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
  if (status === undefined || passing.includes(name)) return { kind: "outage", reason: codeOf(error) ?? name };
  // The answer to a HEAD has no body, and so no code.
  return failureOfStatus(status, error instanceof S3ServiceException && !name.startsWith("Unknown") ? name : undefined);
}
