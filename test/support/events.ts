export function s3Event(bucket: string, key: string, eventName = "ObjectCreated:Put") {
  const encoded = encodeURIComponent(key).replaceAll("%20", "+").replaceAll("%2F", "/");
  const s3 = { bucket: { name: bucket }, object: { key: encoded } };
  return { Records: [{ eventVersion: "2.1", eventSource: "aws:s3", eventName, s3 }] };
}

export function eventGridEvent(account: string, container: string, key: string) {
  return {
    topic: `/subscriptions/1/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/${account}`,
    subject: `/blobServices/default/containers/${container}/blobs/${key}`,
    eventType: "Microsoft.Storage.BlobCreated",
    data: { api: "FlushWithClose" },
  };
}
