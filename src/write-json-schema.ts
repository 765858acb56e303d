// Part of the build: editors read this file for completion in `lading.yaml`.
import { writeFile } from "node:fs/promises";
import { settingsJsonSchema } from "./config/index.js";
import { jsonSchemaFile } from "./config/starter.js";

await writeFile(jsonSchemaFile, `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`);
