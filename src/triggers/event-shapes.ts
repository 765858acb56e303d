import { z } from "zod";

/** An object that an event says has been written. */
export type Written =
  { kind: "s3"; bucket: string; key: string } | { kind: "azure"; account?: string; container: string; key: string };

const s3Object = z.object({ bucket: z.object({ name: z.string() }), object: z.object({ key: z.string() }) });

/** S3 encodes a key as a form does. */
function decodedKey(key: string): string {
  return new URLSearchParams(`key=${key.replaceAll("&", "%26")}`).get("key")!;
}

const s3Record = z
  .object({ eventName: z.string().includes("ObjectCreated:"), s3: s3Object })
  .transform(({ s3 }): Written[] => [{ kind: "s3", bucket: s3.bucket.name, key: decodedKey(s3.object.key) }]);

/** The key is tried both encoded and as it is, since a name that does not exist costs only a look. */
const eventBridgeEvent = z
  .object({ "detail-type": z.literal("Object Created"), detail: s3Object })
  .transform(({ detail: { bucket, object } }): Written[] =>
    [object.key, decodedKey(object.key)].map((key) => ({ kind: "s3", bucket: bucket.name, key })),
  );

/** In Event Grid's own schema or as a CloudEvent. A Data Lake announces a file when it is still empty, and again. */
const eventGridEvent = z
  .object({
    subject: z.string(),
    eventType: z.string().optional(),
    type: z.string().optional(),
    topic: z.string().optional(),
    source: z.string().optional(),
    data: z.object({ api: z.string().optional() }).optional(),
  })
  .transform(({ subject, eventType, type, topic, source, data }): Written[] => {
    const [, container, key] = /^\/blobServices\/default\/containers\/([^/]+)\/blobs\/(.+)$/s.exec(subject) ?? [];
    const isWrite = /^Microsoft\.Storage\.Blob(Created|Renamed)$/.test(eventType ?? type ?? "");
    if (!container || !key || !isWrite || data?.api === "CreateFile" || data?.api === "SftpCreate") return [];
    const account = /\/storageAccounts\/([^/]+)/i.exec(topic ?? source ?? "")?.[1];
    return [{ kind: "azure", account, container, key }];
  });

const writeEvent = z.union([s3Record, eventBridgeEvent, eventGridEvent]);

/** Where a batch, SNS and SQS carry the events inside them. */
const envelopeKeys = ["Records", "Sns", "Message", "Messages", "body", "Body"];

function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The writes that an event tells of, through any envelopes. Test events, deletions and all else give none. */
export function writesIn(event: unknown): Written[] {
  if (typeof event === "string") return writesIn(parsedJson(event));
  if (Array.isArray(event)) return event.flatMap(writesIn);
  if (typeof event !== "object" || event === null) return [];
  return writeEvent.safeParse(event).data ?? envelopeKeys.flatMap((key) => writesIn(Reflect.get(event, key)));
}
