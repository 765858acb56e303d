import { S3 } from "@aws-sdk/client-s3";
import type { Location } from "../../domain/settings.js";

export type S3Location = Extract<Location, { kind: "s3" }>;

export function clientFor(location: S3Location): S3 {
  const { env } = process;
  // The warning is about later releases of the SDK than the one that Lading pins.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const endpoint = location.endpoint || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  return new S3({
    endpoint,
    forcePathStyle: endpoint !== undefined,
    region: location.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1",
    followRegionRedirects: true,
    // Some servers that speak S3 refuse the checksums that the SDK adds by default.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    // A read holds its socket until it ends, so the default of 50 would make others wait out their deadlines.
    requestHandler: { httpAgent: { maxSockets: Infinity }, httpsAgent: { maxSockets: Infinity } },
  });
}

export function unlessTaken(overwrite: boolean): { IfNoneMatch?: string } {
  return overwrite ? {} : { IfNoneMatch: "*" };
}
