import { expect, test } from "vitest";
import { writesIn } from "../../src/triggers/event-shapes.js";
import { eventGridEvent, s3Event } from "../support/events.js";

const created = s3Event("box", "in/a b+é&.csv");
const text = JSON.stringify(created);
const detail = { bucket: { name: "box" }, object: { key: "in/a b+é&.csv" } };

test.each([
  ["as it is", created],
  ["as text", text],
  ["from SNS", { Records: [{ Sns: { Message: text } }] }],
  ["from SQS", { Records: [{ body: text }] }],
  ["from SNS through SQS", { Messages: [{ Body: JSON.stringify({ Type: "Notification", Message: text }) }] }],
  ["from EventBridge", { "detail-type": "Object Created", detail }],
])("an S3 event is understood %s", (_, event) => {
  expect(writesIn(event)).toContainEqual({ kind: "s3", bucket: "box", key: "in/a b+é&.csv" });
});

test("an Event Grid event is understood in both schemas, alone or in a batch", () => {
  const event = eventGridEvent("acct", "box", "in/blobs/a b.csv");
  const cloudEvent = { subject: event.subject, source: event.topic, type: "Microsoft.Storage.BlobRenamed" };
  const written = { kind: "azure", account: "acct", container: "box", key: "in/blobs/a b.csv" };
  expect(writesIn(event)).toEqual([written]);
  expect(writesIn([event, cloudEvent])).toEqual([written, written]);
});

test.each([
  { Service: "Amazon S3", Event: "s3:TestEvent", Bucket: "box" },
  s3Event("box", "a.csv", "ObjectRemoved:Delete"),
  { "detail-type": "Object Deleted", detail },
  { ...eventGridEvent("acct", "box", "a.csv"), eventType: "Microsoft.Storage.BlobDeleted" },
  { ...eventGridEvent("acct", "box", "a.csv"), data: { api: "CreateFile" } },
  { subject: "", eventType: "Microsoft.EventGrid.SubscriptionValidationEvent", data: { validationCode: "1" } },
  { Records: [null, 7, { body: "{ no JSON" }, { eventName: "ObjectCreated:Put" }] },
  undefined,
])("%j tells of no write", (event) => {
  expect(writesIn(event)).toEqual([]);
});
