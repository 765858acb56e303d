import type { Location } from "../domain/settings.js";
import { ObjectStorage } from "./objects/object-storage.js";
import type { Storage } from "./storage.js";

/** Loads the SDK of this kind only. Nothing connects until the first request. */
export async function openStorage(location: Location): Promise<Storage> {
  switch (location.kind) {
    case "folder": {
      const { FolderStorage } = await import("./folder/folder-storage.js");
      return new FolderStorage(location.path);
    }
    case "s3": {
      const { S3Store } = await import("./s3/s3-store.js");
      return new ObjectStorage(new S3Store(location), location.prefix);
    }
    case "azure": {
      const { AzureStore } = await import("./azure/azure-store.js");
      return new ObjectStorage(await AzureStore.open(location), location.prefix);
    }
    case "sftp": {
      const { SftpStorage } = await import("./sftp/sftp-storage.js");
      return new SftpStorage(location);
    }
  }
}
