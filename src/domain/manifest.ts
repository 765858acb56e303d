export interface ManifestFile {
  /** Relative to the manifest. */
  name: string;
  size?: number;
  recordCount: number;
  sha256?: string;
  processType?: string;
}

export interface Manifest {
  processType: string;
  totalRecordCount: number;
  files: ManifestFile[];
}

export const maxManifestBytes = 10 * 1024 * 1024;
export const maxFilesPerDelivery = 10_000;
